"""The steps, followed in a folder that Compose itself then reads."""

import shutil
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from summarizer.advice.deploy import Deploy
from summarizer.analysis.analysis import analyse
from summarizer.deployment import envfile, provider_config
from tests.harness.data import chain_of, simple_chain
from tests.support.analysis import as_flow, scenario_of

LAST = "SUMMARIZER_LAST_SEC_BYTES"
OWN = b"pentester: {model: lab, max_tokens: 9000}\n"
_KINDS = {"LLM_SERVER": "custom", "OLLAMA_SERVER": "ollama", "BEDROCK": "bedrock"}
_NAMES = [LAST, *(f"{prefix}_CONFIG_PATH" for prefix in _KINDS)]
SERVICE = {
    "image": "synthetic",
    "environment": [f"{name}=${{{name}:-}}" for name in _NAMES],
    "volumes": [
        f"${{PENTAGI_{prefix}_CONFIG_PATH:-./example.{kind}.yml}}:/opt/pentagi/conf/{kind}.provider.yml"
        for prefix, kind in _KINDS.items()
    ],
}


def analysis_of(**values):
    values = {"max_tokens__all": 4096, "LAST_SEC_BYTES": 30000} | values
    return analyse(as_flow(chain_of(simple_chain("a"))), scenario_of(**values))


def as_the_container_has_it(folder, variable):
    """Its setting, and the file that the variable leads to."""
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not on the PATH")
    yaml = YAML(typ="safe", pure=True)
    yaml.dump({"services": {"pentagi": SERVICE}}, folder / "docker-compose.yml")
    done = subprocess.run(["docker-compose", "config"], cwd=folder, capture_output=True, check=True)
    service = yaml.load(done.stdout)["services"]["pentagi"]
    # The first version of Compose prints a mount as one string.
    mounts = [
        m.split(":")[:2] if isinstance(m, str) else (m["source"], m["target"])
        for m in service["volumes"]
    ]
    sources = {target: source for source, target in mounts}
    return service["environment"][LAST], Path(
        sources[service["environment"][variable]]
    ).read_bytes()


@pytest.mark.parametrize(
    ("values", "own", "prefix"),
    [
        ({"window": "32K"}, None, "LLM_SERVER"),
        ({"window": "32K", "server": "ollama"}, None, "OLLAMA_SERVER"),
        ({"model": "bedrock"}, OWN, "BEDROCK"),
    ],
)
@pytest.mark.parametrize("is_patched", [False, True])
def test_both_files_reach_the_container(tmp_path, values, own, prefix, is_patched):
    deploy = Deploy(analysis_of(**values), own)
    theirs = f"KEY=x\n{prefix}_CONFIG_PATH=/opt/pentagi/conf/other.yml\n".encode()
    patched = envfile.patch(theirs, deploy.analysis.scenario.preset, deploy.pointing).content
    (tmp_path / ".env").write_bytes(patched if is_patched else deploy.env().encode())
    (tmp_path / deploy.name).write_bytes(deploy.config)
    setting, config = as_the_container_has_it(tmp_path, f"{prefix}_CONFIG_PATH")
    assert (setting, provider_config.read(config).slots["pentester"].max_tokens) == ("30000", 4096)
    assert "--force-recreate" in deploy.steps[-1].code


def test_a_yaml_that_is_mounted_already_is_replaced_where_it_is():
    deploy = Deploy(analysis_of(window="32K"), OWN, "./lab.yml")
    assert "CONFIG_PATH" not in deploy.env()
    assert "in place of ./lab.yml" in deploy.steps[1].text


def test_the_hosts_variable_alone_mounts_nothing_that_pentagi_reads():
    env = envfile.read(b"LLM_SERVER_URL=http://gpu\nPENTAGI_LLM_SERVER_CONFIG_PATH=./lab.yml")
    assert len(Deploy(analysis_of(window="32K"), OWN, env.config_path).pointing) == 2


@pytest.mark.parametrize(
    "values", [{"model": "anthropic"}, {"model": "bedrock"}, {"in_pages": True}]
)
def test_a_provider_that_reads_no_yaml_gets_a_table(values):
    deploy = Deploy(analysis_of(**values))
    assert (deploy.config, "CONFIG_PATH" in deploy.env()) == (None, False)
    assert dict(deploy.steps[0].table)["coder"] == 4096


@pytest.mark.parametrize(
    ("server", "code"),
    [
        ("vllm-0.32", "--max-model-len 40960"),
        ("sglang", "--context-length 40960"),
        ("llama.cpp", "--ctx-size 40960 --parallel 1"),
        ("ollama", "OLLAMA_CONTEXT_LENGTH=40960"),
    ],
)
def test_each_server_is_told_the_window(server, code):
    assert Deploy(analysis_of(window="40K", server=server)).steps[0].code == code
