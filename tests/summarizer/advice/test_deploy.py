"""The steps, followed in a folder that Compose itself then reads."""

import shutil
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from summarizer.advice.deploy import Deploy
from summarizer.analysis.analysis import analyse
from summarizer.deployment import envfile, provider_config
from summarizer.deployment.applying import apply
from summarizer.deployment.changes import Change
from summarizer.deployment.files import changes_of_files
from summarizer.deployment.scenario import Scenario
from summarizer.errors import InputError
from tests.harness.data import chain_of, simple_chain
from tests.support.analysis import as_flow, installation_of, scenario_of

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


def deploy_of(installed, own=None, **changes):
    """From an installation, with a smaller recent section and max_tokens."""
    changes = scenario_of(**{"max_tokens__all": 4096, "LAST_SEC_BYTES": 30000} | changes).changes
    judged = Scenario(base=installed, changes=changes)
    return Deploy(analyse(as_flow(chain_of(simple_chain("a"))), judged), installed, own)


def with_env(text, **values):
    changes = changes_of_files(envfile.read(text.encode()), None)
    return apply(installation_of(**values), changes)


def with_config_path(installed):
    """It reads a file of PentAGI's own image."""
    return apply(installed, [Change("config_path", "/opt/pentagi/conf/other.yml")])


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
    installed = installation_of(**values)
    deploy = deploy_of(with_config_path(installed) if own else installed, own)
    theirs = f"KEY=x\n{prefix}_CONFIG_PATH=/opt/pentagi/conf/other.yml\n".encode()
    patched = deploy.patched_env(theirs, envfile.read(theirs)).content
    (tmp_path / ".env").write_bytes(patched if is_patched else deploy.env().encode())
    (tmp_path / deploy.name).write_bytes(deploy.config)
    setting, config = as_the_container_has_it(tmp_path, f"{prefix}_CONFIG_PATH")
    assert (setting, provider_config.read(config).slots["pentester"].max_tokens) == ("30000", 4096)
    assert "--force-recreate" in deploy.steps[-1].code


MOUNTED = """LLM_SERVER_URL=http://gpu
LLM_SERVER_CONFIG_PATH=/opt/pentagi/conf/custom.provider.yml
PENTAGI_LLM_SERVER_CONFIG_PATH=./lab.yml
"""


def test_a_yaml_that_is_mounted_already_is_changed_where_it_is():
    deploy = deploy_of(with_env(MOUNTED, window="32K"), OWN)
    assert "CONFIG_PATH" not in deploy.env()
    assert deploy.steps[0].text == "Set these values in ./lab.yml."


def test_a_yaml_whose_text_is_not_at_hand_is_never_replaced_by_a_new_one():
    deploy = deploy_of(with_env(MOUNTED, window="32K"))
    assert (deploy.config, deploy.pointing, deploy.steps[0].file) == (None, {}, "own config")
    with pytest.raises(InputError, match="Patch my own"):
        deploy.any_config()


def test_the_hosts_variable_alone_mounts_nothing_that_pentagi_reads():
    env = "LLM_SERVER_URL=http://gpu\nPENTAGI_LLM_SERVER_CONFIG_PATH=./lab.yml"
    assert len(deploy_of(with_env(env, window="32K"), OWN).pointing) == 2


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"model": "anthropic"}, "built-in anthropic provider cannot be edited"),
        ({"model": "bedrock"}, "built-in bedrock provider cannot be edited"),
        ({"in_pages": True}, "was made in PentAGI's pages"),
    ],
)
def test_a_provider_that_reads_no_yaml_gets_a_table(values, said):
    deploy = deploy_of(installation_of(**values))
    assert (deploy.config, "CONFIG_PATH" in deploy.env()) == (None, False)
    assert said in deploy.steps[0].text
    assert [
        row.value for row in deploy.steps[0].table if "coder" in row.slots or "every" in row.slots
    ] == ["4096"]


@pytest.mark.parametrize(("release", "is_read"), [("v2.1", False), ("v2.2", True)])
def test_bedrock_reads_a_yaml_only_from_v2_2_on(release, is_read):
    deploy = deploy_of(installation_of(model="bedrock", pentagi=release), OWN)
    assert (deploy.config is not None, deploy.in_pages) == (is_read, not is_read)


@pytest.mark.parametrize(
    ("server", "code"),
    [
        ("vllm-0.32", "--max-model-len 40960"),
        ("sglang", "--context-length 40960"),
        ("llama.cpp", "--ctx-size 40960 --parallel 1"),
        ("ollama", "OLLAMA_CONTEXT_LENGTH=40960"),
    ],
)
def test_each_server_is_told_a_new_window_and_not_the_one_that_it_serves(server, code):
    installed = installation_of(window="32K", server=server)
    assert deploy_of(installed, window="40K").steps[0].code == code
    assert "window" not in " ".join(step.text for step in deploy_of(installed).steps)


def test_the_steps_hold_only_the_values_that_change():
    installed = installation_of(window="32K", max_tokens__all=4096, max_tokens__coder=9000)
    config, env, _ = deploy_of(installed, OWN).steps
    assert config.table == [("coder", "max_tokens", "4096")]
    assert env.code == f"{LAST}=30000"


def test_another_model_and_another_server_have_their_steps():
    installed = installation_of(model="lab:8b", window="32K", server="vllm", max_tokens__all=4096)
    deploy = deploy_of(installed, OWN, model="big:70b", window="32K", server="sglang")
    assert (deploy.steps[0].code, deploy.steps[1].table) == (
        "--context-length 32768",
        [("every agent", "model", "big:70b")],
    )
    slots = provider_config.read(deploy.config).slots.values()
    assert {(slot.model, slot.max_tokens) for slot in slots} == {("big:70b", 4096)}


def test_a_hosted_provider_is_chosen_in_pentagi_and_gets_no_servers_flag():
    said = [step.text for step in deploy_of(installation_of(window="32K"), model="openai").steps]
    assert "choose the provider “openai”" in said[0]
    assert not any("window" in text for text in said)


def test_a_restart_is_said_to_resume_running_flows():
    assert "resumes every running flow" in deploy_of(installation_of(window="32K")).steps[-1].text


def test_with_no_change_there_is_no_step():
    installed = installation_of(window="32K", max_tokens__all=4096, LAST_SEC_BYTES=30000)
    assert deploy_of(installed).steps == []
