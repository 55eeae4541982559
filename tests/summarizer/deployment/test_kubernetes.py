import json

import pytest
from ruamel.yaml import YAML

from summarizer.deployment import envfile
from summarizer.errors import InputError
from summarizer.pentagi.settings import BY_NAME

NAME = "SUMMARIZER_LAST_SEC_BYTES"
STORES = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: one}
data: {X: "1000", LAST_SEC_BYTES: "3000", LLM_SERVER_MODEL: mine}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: two}
data: {X: "2000"}
---
apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData: {X: sk-secret, KEY: sk-secret}
"""
WORKLOAD = """\
apiVersion: apps/v1
kind: Deployment
spec:
  template:
    spec:
      initContainers: [{env: [{name: X, value: "9"}]}]
      containers: [{name: sidecar}, {%s}]
"""
ONE, TWO = "{configMapRef: {name: one}}", "{configMapRef: {name: two}}"
OWN = 'env: [{name: X, value: "4000"}]'


def manifests(container):
    return f"{WORKLOAD % container}---\n{STORES}".replace("X", NAME)


def value_from(source):
    return f"env: [{{name: X, valueFrom: {{{source}}}}}]"


def setting(text):
    return envfile.read(text.encode()).preset[BY_NAME[NAME]]


@pytest.mark.parametrize(
    ("container", "expected"),
    [
        (OWN, 4000),
        (f"envFrom: [{ONE}, {TWO}]", 2000),
        (f"envFrom: [{TWO}, {ONE}]", 1000),
        (f"{OWN}, envFrom: [{ONE}, {{secretRef: {{name: keys}}}}]", 4000),
        ("envFrom: [{prefix: SUMMARIZER_, configMapRef: {name: one}}]", 3000),
        (value_from("configMapKeyRef: {name: one, key: LAST_SEC_BYTES}"), 3000),
        (
            value_from("configMapKeyRef: {name: one, key: no, optional: true}")
            + f", envFrom: [{TWO}]",
            2000,
        ),
        (f"envFrom: [{ONE}], env: [{{name: X, value: '$(LAST_SEC_BYTES)0'}}]", 30000),
    ],
)
def test_kubernetes_precedence_in_documents_and_in_a_list(container, expected):
    text = manifests(container)
    listed = {"apiVersion": "v1", "items": [*YAML(typ="safe").load_all(text)], "kind": "List"}
    assert setting(text) == setting(json.dumps(listed, indent="\t")) == expected


def test_a_configmap_alone_gives_settings_and_model():
    text = STORES.split("---")[0].replace("X", NAME)
    assert (setting(text), envfile.read(text.encode()).model) == (1000, "mine")


@pytest.mark.parametrize(
    ("container", "cause"),
    [
        (value_from("secretKeyRef: {name: keys, key: KEY}"), "line 7, .* lies in a Secret"),
        (f"envFrom: [{ONE}, {{secretRef: {{name: keys}}}}]", "lies in a Secret"),
        ("envFrom: [{secretRef: {name: keys}}], env: [{name: X, value: $(KEY)}]", "in a Secret"),
        ("envFrom: [{secretRef: {name: far}}]", "though the Secret “far” may"),
        (value_from("configMapKeyRef: {name: far, key: X}"), "“far”, which is not in this file"),
        (value_from("configMapKeyRef: {name: one, key: no}"), "lacks its key"),
        (f"{OWN}, envFrom: [{{configMapRef: {{name: far}}}}]", "“far”, which this file lacks"),
        ("name: pentagi", "a Kubernetes manifest, and it sets none"),
    ],
)
def test_a_value_that_cannot_be_known_is_refused_with_its_cause(container, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        setting(manifests(container))
    assert "sk-secret" not in str(refusal.value)


def test_a_secret_outside_the_file_gets_a_warning():
    found = envfile.read(manifests(f"{OWN}, envFrom: [{{secretRef: {{name: far}}}}]").encode())
    assert "the Secret “far” may set them" in found.warnings[0]


def test_a_dotenv_that_holds_a_manifest_stays_one():
    assert setting(f'KUBECONFIG="\napiVersion: v1\nkind: Config\n"\n{NAME}=5000\n') == 5000
