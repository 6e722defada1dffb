"""The ConfigMaps that are generated. Their keys come from kn-usher's table, so a new row is tried at once."""

import re
from pathlib import Path
from random import Random

from dice import Json, Maybe, one, roll, some

TABLE = Path(__file__).resolve().parents[2] / "src/knative/config/table/serving.rs"

TEXTS = {
    "Bool": ["true", "false", "T", "0"],
    "Int32": ["1", "5", "0", "-1", "2147483648"],
    "Int64": ["1", "30", "400", "2000", "0", "-1"],
    "Unsigned": ["1", "10", "25", "+1"],
    "Float": ["0.5", "2", "70", "100", "-1", "0", "NaN"],
    "Duration": ["10s", "2m", "0s", "1.5s", "-1s", "2h"],
    "Quantity": ["100m", "1Gi", "1GB"],
    "GoTemplate": ["{{.Name}}", "{{.Name}}.{{.Domain}}", "{{.Tag}}-{{.Name}}", "{{.Name", "a/b"],
    "Yaml": ["name: a", "selector: {a: b}", "a: {selector: {b: c}}", "matchLabels: {a: b}", "- a", "A: {}", "a: ["],
}
WORDS = ["enabled", "Disabled", "allowed", "redirected", "none", "grpc", "http/protobuf", "stdout", "prometheus",
         "zipkin", "opencensus", "warning", "WARN", "1.2", "true", "collector:4317", ""]


def keys() -> dict[str, list[tuple[str, str]]]:
    """Each ConfigMap's spellings, of every release, with their forms."""
    found: dict[str, list[tuple[str, str]]] = {}
    for variant, rows in re.findall(r"^    \w+: (\w+) \{\n(.*?)^    \}", TABLE.read_text(), re.S | re.M):
        for spellings, form in re.findall(r'^        [A-Z_0-9]+((?: "[^"]+")+):\s+(\w+)', rows, re.M):
            names = [name.strip('"').replace("*", "webhook") for name in spellings.split()]
            found.setdefault("config-" + variant.replace("Election", "-election").lower(), []).extend((name, form) for name in names)
    return found


KEYS = keys()


def config_map(name: str, data: Json) -> Json:
    metadata = {"name": name, "namespace": "knative-serving"}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def to_validate(random: Random) -> Json:
    [name] = random.choices(list(KEYS), [len(rows) ** 0.5 for rows in KEYS.values()])
    data = {"queue-sidecar-image": "queue"} if name == "config-deployment" and random.random() < 0.9 else {}
    for key, form in random.choices(KEYS[name], k=random.randint(1, 3)):
        text = random.choice(TEXTS.get(form, WORDS) if random.random() < 0.85 else WORDS)
        data[key] = random.choice([" {}", "{}\n"]).format(text) if random.random() < 0.1 else text
    return config_map(name, data)


def to_follow(random: Random) -> list[Json]:
    """Valid settings, for both webhooks to judge objects under."""
    flag = Maybe(random.choice([0.5, 0.95]), one("enabled").rarely("allowed", "Disabled", "true"))
    features: Json = {key: flag for key, _ in KEYS["config-features"]}
    features["secure-pod-defaults"] = one("enabled", "Enabled", "AllowRootBounded", "allowed", "disabled")
    features["kubernetes.podspec-dryrun"] = some(one("enabled", "disabled"))
    maps = {
        "config-features": features,
        "config-defaults": {
            "revision-timeout-seconds": some("100"),
            "revision-response-start-timeout-seconds": some("50"),
            "revision-idle-timeout-seconds": some("20"),
            "container-concurrency": some("10"),
            "allow-container-concurrency-zero": some("false"),
            "container-name-template": some("{{.Name}}"),
            "enable-service-links": some(one("true", "default")),
            "revision-cpu-request": some("0.1"),
            "revision-memory-limit": some("1Gi"),
        },
        "config-autoscaler": one({}, {"max-scale-limit": "3", "max-scale": "2"}, {"allow-zero-initial-scale": "true"},
                                 {"pod-autoscaler-class": one("hpa.autoscaling.knative.dev", "hpa.autoscaling.knative.dev ")}),
    }
    return [config_map(name, roll(data, random, 0.25)) for name, data in maps.items()]
