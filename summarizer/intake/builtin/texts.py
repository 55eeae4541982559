"""Synthetic text that looks like a test of a lab. Addresses and names are the reserved ones."""

from collections.abc import Callable
from random import Random

HOSTS = {
    f"{name}.lab.example": f"192.0.2.{10 + 7 * number}"
    for number, name in enumerate(("shop", "api", "git", "ci", "files", "mail", "vpn", "wiki"))
}
_SERVICES = (
    (22, "ssh", "OpenSSH 9.2p1"),
    (25, "smtp", "Postfix 3.7.11"),
    (80, "http", "nginx 1.22.1"),
    (443, "https", "nginx 1.22.1"),
    (3000, "http", "Gitea 1.21.4"),
    (5432, "postgresql", "PostgreSQL 15.6.0"),
    (6379, "redis", "Redis 7.0.15"),
    (8080, "http", "Jetty 10.0.18"),
    (9200, "http", "OpenSearch 2.11.1"),
)
_FOLDERS = (
    "admin",
    "api",
    "assets",
    "backup",
    "cart",
    "docs",
    "export",
    "orders",
    "static",
    "users",
)
_LEAVES = ("login", "status", "search", "config", "report", "upload", "health", "items", "session")
_PACKAGES = ("libssl3", "python3-yaml", "curl", "jq", "libpcap0.8", "whatweb", "dnsutils", "git")
_RULES = (
    "Work only on hosts that the engagement lists, and stop when one is not on the list.",
    "Before a command that may take long, say what you expect it to show.",
    "Prefer a check that reads over one that writes, and undo whatever you change.",
    "Record the evidence for a finding at once: the command, its output and the time.",
    "When a tool fails twice in the same way, change the approach instead of repeating it.",
    "Search the memory for earlier results before you scan a host again.",
    "Hand work to a specialist with all that it needs, since it sees nothing of this chain.",
    "Keep request rates low enough that the lab stays usable for others.",
    "Treat a version number as a lead, and confirm it before you report it.",
    "End each subtask with a result that someone who was not here could act on.",
)

Line = Callable[[Random, str], str]


def filled(line: Line, random: Random, host: str, size: int) -> str:
    lines: list[str] = []
    while size > 0:
        lines.append(line(random, host))
        size -= len(lines[-1]) + 1
    return "\n".join(lines)


def _path(random: Random) -> str:
    return f"/{random.choice(_FOLDERS)}/{random.choice(_LEAVES)}"


def _cve(random: Random) -> str:
    return f"CVE-2099-{random.randint(1000, 1040)}"


def rule(random: Random, _host: str) -> str:
    return f"- {random.choice(_RULES)}"


def port(random: Random, host: str) -> str:
    number, service, product = random.choice(_SERVICES)
    return f"{HOSTS[host]}  {f'{number}/tcp':9} open  {service:11} {product}"


def page(random: Random, host: str) -> str:
    status = random.choice((200, 200, 301, 401, 403))
    return f"https://{host}{_path(random)}  status {status}  size {random.randint(90, 48000)}"


def log(random: Random, _host: str) -> str:
    time = f"{random.randrange(24):02}:{random.randrange(60):02}:{random.randrange(60):02}"
    client = f"198.51.100.{random.randint(2, 40)}"
    return f'{client} [{time}] "GET {_path(random)}" 200 {random.randint(90, 9000)}'


def advisory(random: Random, _host: str) -> str:
    effect = random.choice(("discloses paths", "skips an access check", "logs session ids"))
    return (
        f"{_cve(random)} (made up): {random.choice(_SERVICES)[2]} {effect}; fixed one release on."
    )


def package(random: Random, _host: str) -> str:
    version = f"{random.randint(1, 3)}.{random.randrange(4)}.{random.randrange(3)}"
    return f"Setting up {random.choice(_PACKAGES)} ({version}) ... done"


def code(random: Random, host: str) -> str:
    leaf = random.choice(_LEAVES)
    return (
        f'def check_{leaf}(session):\n    reply = session.get("https://{host}{_path(random)}")\n'
        f'    return {{"name": "{leaf}", "status": reply.status_code}}\n'
    )


def remark(random: Random, host: str) -> str:
    number, _, product = random.choice(_SERVICES)
    return random.choice(
        (
            f"{host} ({HOSTS[host]}) runs {product} on port {number}, which needs a closer look.",
            f"{_path(random)} on {host} answers without a session; I will note it as a finding.",
            f"{_cve(random)} may apply to {product}, but the banner alone does not prove that.",
            "Nothing new came of the last check, so I am moving on to the next service.",
            "The result agrees with the earlier scan, and the evidence is saved.",
        )
    )


def remarks(random: Random, host: str, sizes: tuple[int, int]) -> str:
    return filled(remark, random, host, random.randint(*sizes))


def finding(random: Random, host: str) -> str:
    """Make a piece of a scanner's report, which mixes tables with sentences."""
    return random.choice((port, page, advisory, remark))(random, host)


# The tool, its input, the lines of its result, and that result's usual size.
TOOLS: dict[str, tuple[str, str, Line, int]] = {
    "scan": ("terminal", "nmap -sV {host}", port, 2200),
    "crawl": ("terminal", "ffuf -w common.txt -u https://{host}/FUZZ", page, 4200),
    "browse": ("browser", "https://{host}/docs/status", page, 3000),
    "logs": ("terminal", "tail -n 60 /var/log/nginx/access.log", log, 3600),
    "whole log": ("file", "/var/log/nginx/access.log", log, 0),
    "search": ("search", "advisories for the services of {host}", advisory, 2400),
    "recall": ("memorist", "what is known of {host}", remark, 1100),
    "install": ("terminal", "apt-get install -y whatweb jq", package, 1900),
    "read": ("file", "/work/checks.py", code, 4800),
    "test": ("pentester", "Review {host} and report with evidence", remark, 3800),
    "build": ("coder", "Write a script that re-checks {host}", code, 2600),
    "probe": ("terminal", "curl -sI https://{host}/", page, 400),
    "audit": ("terminal", "nuclei -u https://{host}", finding, 5000),
    "write": ("file", "/work/checks.py", code, 3000),
    "advice": ("advice", "What should be tried next on {host}?", remark, 2600),
    "set up": ("maintenance", "Install the tools that {host} calls for", remark, 1200),
}
