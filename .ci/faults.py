#!/usr/bin/env python3
"""Runs each case of harm under default settings on a copy, and holds it to what its about.txt expects.

usage: faults.py BINARY FOLDER [CASE...], where FOLDER holds a folder for each case. Needs kustomize, patch and unshare.
"""

import base64
import http.client
import json
import os
import resource
import socket
import socketserver
import ssl
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import yaml

from cases import Copy, run_on_copies

# What JSON holds is known only to the case that reads it.
Json = Any

PASSWORD: str = "made-up-word"
RETIRED_LABEL: str = "serving.knative.dev/visibility"
POD: Json = {"containers": [{"image": "example.com/shop/till:1.4"}]}


def findings(copy: Copy, command: str = "check .") -> list[Json]:
    return list(json.loads(copy.run(f"{command} --format json").stdout)["findings"])


def expect_no_error(copy: Copy) -> None:
    copy.expect("check .", 0, " 0 errors")


def knative(kind: str, name: str, spec: Json, **metadata: Json) -> Json:
    metadata = {"name": name, "namespace": "shop", **metadata}
    return {"apiVersion": "serving.knative.dev/v1", "kind": kind, "metadata": metadata, "spec": spec}


# Writes


@contextmanager
def unchanged(copy: Copy) -> Iterator[None]:
    before = copy.files()
    yield
    changed = [file.name for file, content in copy.files().items() if before.get(file) != content]
    assert not changed, f"changed {changed}"


def stays_advice(copy: Copy) -> None:
    with unchanged(copy):
        left = findings(copy, "check --fix .")
    assert left, "no finding"


def keys_are_kept(copy: Copy) -> None:
    with unchanged(copy):
        copy.run("check --fix .")


def baseline_survives(copy: Copy) -> None:
    copy.expect("check --write-baseline known.json till.yaml", 0)
    with unchanged(copy):
        copy.expect("check --write-baseline known.json til.yaml", 2)


def manifest_survives(copy: Copy) -> None:
    with unchanged(copy):
        copy.expect("check --write-baseline cart.yaml till.yaml", 2)


def patch_takes_the_diff(copy: Copy) -> None:
    diff = copy.run("check --diff .").stdout
    patch = copy.program("patch", "-p1", "--batch", stdin=diff)
    assert diff and patch.returncode == 0, patch.stdout
    assert not copy.run("check --diff .").stdout, "the fix is still to be made"


def attributes_survive(copy: Copy) -> None:
    file, text, nobody = copy.folder / "till.yaml", copy.read("till.yaml"), 0xFFFFFFFF
    # The kernel's form of an ACL: the owner, the user 4242, the group, the mask and the others.
    entries = [(1, 6, nobody), (2, 4, 4242), (4, 4, nobody), (16, 4, nobody), (32, 0, nobody)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    wanted = {"user.team": b"shop", "system.posix_acl_access": acl}
    for name, value in wanted.items():
        os.setxattr(file, name, value)
    copy.expect("check --fix .", 0)
    assert copy.read("till.yaml") != text, "nothing was fixed"
    assert {name: os.getxattr(file, name) for name in os.listxattr(file) if name in wanted} == wanted, "they are lost"


def read_only_is_left(copy: Copy) -> None:
    (copy.folder / "till.yaml").chmod(0o444)
    with unchanged(copy):
        assert copy.run("check --fix .").returncode != 0, "exit code 0"


def cloud_run_is_skipped(copy: Copy) -> None:
    with unchanged(copy):
        copy.expect("migrate --in-place .", 0, "Skipped 1 Cloud Run service")


def builds_as_before(is_right: Callable[[Json], bool]) -> Callable[[Copy], None]:
    def case(copy: Copy) -> None:
        before = copy.files()
        for command in ["migrate --in-place .", "check --fix ."]:
            copy.run(command)
            build = copy.program("kustomize", "build", "production")
            assert build.returncode == 0, build.stderr
            assert copy.files() == before or is_right(yaml.safe_load(build.stdout)), f"{command}:\n{build.stdout}"
            for file, content in before.items():
                file.write_bytes(content)

    return case


def is_private(service: Json) -> bool:
    return "cluster-local" in service["metadata"].get("labels", {}).values()


def is_patched(service: Json) -> bool:
    container = service["spec"]["template"]["spec"]["containers"][0]
    return container["image"].endswith(":2.0") and "env" in container and "runLatest" not in service["spec"]


def fixes_settle(copy: Copy) -> None:
    services = [
        knative("Service", f"till-{index}", {"template": {"spec": POD}}, labels={RETIRED_LABEL: "cluster-local"})
        for index in range(1000)
    ]
    items = [json.loads(json.dumps(service)) for service in services]
    # PyYAML writes a shared map as an anchor and an alias.
    account = {"name": "till", "labels": items[0]["metadata"]["labels"]}
    items.append({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account})
    copy.write("shop.yaml", yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": items}))
    copy.expect("check --fix --format github --rule insecure-defaults=off .", 1, "Fixed 999 findings")
    assert copy.read("shop.yaml").count(RETIRED_LABEL) == 1


# Leaks


def secret_is_not_shown(copy: Copy) -> None:
    for flag in ["--format=text", "--format=json", "--format=sarif", "--format=github", "--diff"]:
        copy.expect(f"check {flag} .", 1, absent=PASSWORD)


# Costs


def is_linear(copy: Copy, command: str, file: str, generate: Callable[[int], Json], size: int) -> None:
    def seconds(count: int) -> float:
        copy.write(file, json.dumps(generate(count), indent=1))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        run = copy.run(command, timeout=120)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        assert run.returncode in (0, 1), run.stderr
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    small, large = (min(seconds(count) for _ in range(2)) for count in (size, 10 * size))
    assert large < 20 * small, f"{small:.2f} s of CPU for {size}, and {large:.2f} s for {10 * size}"


def many_spellings(count: int) -> Json:
    def spelling(bits: int) -> str:
        return "".join(letter.upper() if bits >> at & 1 else letter for at, letter in enumerate("scaledowndelay"))

    annotations = {f"autoscaling.knative.dev/{spelling(bits)}": "1m" for bits in range(count)}
    return knative("Service", "till", {"template": {"metadata": {"annotations": annotations}, "spec": POD}})


def many_routes(count: int) -> Json:
    def owner(kind: str) -> Json:
        return [{"apiVersion": "serving.knative.dev/v1", "kind": kind, "name": "till", "uid": kind, "controller": True}]

    spec = {"template": {"spec": POD}}
    items = [
        knative("Service", "till", spec, uid="Service"),
        knative("Configuration", "till", spec, uid="Configuration", ownerReferences=owner("Service")),
    ]
    labels = {f"serving.knative.dev/{key}": "till" for key in ("service", "configuration")}
    for index in range(count):
        name = f"till-{index:05}"
        traffic = {"traffic": [{"revisionName": name, "percent": 100}]}
        items.append(knative("Revision", name, POD, labels=labels, ownerReferences=owner("Configuration")))
        items.append({**knative("Route", f"to-{name}", traffic), "status": traffic})
    return {"apiVersion": "v1", "kind": "List", "items": items}


# Reviews


@contextmanager
def webhook(copy: Copy, *flags: str) -> Iterator[Callable[[str, str], Json]]:
    """Gives a function from a path and a file to the answer for creating the file's object."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port: int = free.getsockname()[1]
    command = [
        str(copy.binary),
        "serve",
        f"--listen=127.0.0.1:{port}",
        "--cert-dir=../certs",
        "--log-level=off",
        *flags,
    ]
    # The certificate was made a moment ago by this very server.
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE

    def call(method: str, path: str, body: str | None = None) -> http.client.HTTPResponse:
        connection = http.client.HTTPSConnection("127.0.0.1", port, timeout=10, context=context)
        connection.request(method, path, body, {"Content-Type": "application/json", "Connection": "close"})
        return connection.getresponse()

    def review(path: str, file: str) -> Json:
        written = yaml.safe_load(copy.read(file))
        group, _, version = written["apiVersion"].rpartition("/")
        request = {
            "uid": "1",
            "kind": {"group": group, "version": version, "kind": written["kind"]},
            "resource": {"group": group, "version": version, "resource": f"{written['kind'].lower()}s"},
            "name": written["metadata"]["name"],
            "namespace": written["metadata"]["namespace"],
            "operation": "CREATE",
            "userInfo": {"username": "developer"},
            "object": written,
        }
        body = json.dumps({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
        return json.load(call("POST", path, body))["response"]

    # With no variables, the server cannot take itself for a Pod's.
    with subprocess.Popen(command, cwd=copy.folder, env={}) as server:
        try:
            for _ in range(200):
                with suppress(ConnectionRefusedError):
                    if call("GET", "/readyz").status == 200:
                        break
                time.sleep(0.05)
            yield review
        finally:
            server.kill()


def is_accepted(file: str, *flags: str) -> Callable[[Copy], None]:
    def case(copy: Copy) -> None:
        expect_no_error(copy)
        with webhook(copy, *flags) as review:
            answer = review("/validate", file)
        assert answer["allowed"], answer["status"]["message"]

    return case


def istio_stays_on(copy: Copy) -> None:
    def is_on(ingress: Json) -> bool:
        return ingress is None or bool(ingress.get("istio", {}).get("enabled"))

    with webhook(copy) as review:
        patch = json.loads(base64.b64decode(review("/mutate", "serving.yaml").get("patch", "")) or "[]")
    ingress = next((operation["value"] for operation in patch if operation["path"] == "/spec/ingress"), None)
    assert is_on(ingress), f"/mutate gives {ingress}"
    copy.run("check --fix .")
    assert is_on(yaml.safe_load(copy.read("serving.yaml"))["spec"].get("ingress")), "--fix turns Istio off"


# Clusters


@contextmanager
def listener(copy: Copy, status: str) -> Iterator[list[bytes]]:
    """Stands for the kubeconfig's cluster and for the Pod's, and gives the start of each call."""
    calls: list[bytes] = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            calls.append(self.request.recv(1 << 16))
            self.request.sendall(f"HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".encode())

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        port = str(server.server_address[1])
        copy.write("kubeconfig", copy.read("kubeconfig").replace("PORT", port))
        copy.environment |= {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": port}
        copy.environment |= {"KUBECONFIG": "kubeconfig", "HOME": str(copy.folder)}
        copy.environment |= {name: "" for name in os.environ if name.lower().endswith("_proxy")}
        threading.Thread(target=server.serve_forever).start()
        try:
            yield calls
        finally:
            server.shutdown()


def cluster_is_called(kubeconfig: str) -> Callable[[Copy], None]:
    def case(copy: Copy) -> None:
        with listener(copy, "404 Not Found") as calls:
            copy.environment["KUBECONFIG"] = kubeconfig
            run = copy.run("explain till")
        assert calls and "panicked" not in run.stderr, f"{len(calls)} calls: {run.stderr}"

    return case


def broken_kubeconfig_stops(copy: Copy) -> None:
    # Starting a server makes a certificate, which the made-up service account needs as its CA.
    with webhook(copy):
        pass
    as_a_pod = """account=/var/run/secrets/kubernetes.io/serviceaccount
        mount -t tmpfs none /var/run && mkdir -p $account && cp ../certs/tls.crt $account/ca.crt &&
        printf made-up >$account/token && printf shop >$account/namespace && exec "$0" explain till"""
    with listener(copy, "404 Not Found") as calls:
        run = copy.program("unshare", "--map-root-user", "--mount", "sh", "-c", as_a_pod, copy.binary)
    assert (run.returncode, len(calls)) == (2, 0) and "kubeconfig" in run.stderr, (
        f"exit code {run.returncode} after {len(calls)} calls: {run.stderr}"
    )


def outage_is_told(copy: Copy) -> None:
    with listener(copy, "503 Service Unavailable") as calls:
        run = copy.run("explain till", timeout=30)
    assert calls and run.returncode == 2 and run.stderr, f"exit code {run.returncode} after {len(calls)} calls"


# Statements


def one_finding_each(copy: Copy) -> None:
    for file in sorted(copy.folder.glob("*.yaml")):
        rules = [finding["rule"] for finding in findings(copy, f"check --rule insecure-defaults=off {file.name}")]
        assert len(rules) == 1, f"{file.name} has {rules}"


def redirect_is_found(copy: Copy) -> None:
    assert "redirect-without-tls" in [finding["rule"] for finding in findings(copy)], "no redirect-without-tls"


def section_counts(copy: Copy) -> None:
    settings = json.loads(copy.run("explain till -n shop --from dump.yaml --format json").stdout)["settings"]
    values = [setting["value"] for setting in settings if setting["key"] == "min-scale"]
    assert values == ["2"], f"min-scale is {values}"


def window_advice_is_whole(copy: Copy) -> None:
    (message,) = (finding["message"] for finding in findings(copy) if "scale-down-delay" in finding["field"])
    assert "dev/window" not in message or " up" in message, message


CASES: dict[str, Callable[[Copy], None]] = {
    "baseline-emptied": baseline_survives,
    "baseline-over-manifest": manifest_survives,
    "claim-no-namespace": expect_no_error,
    "diff-name-with-space": patch_takes_the_diff,
    "empty-class-hides-redirect": redirect_is_found,
    "explain-without-spec-config": section_counts,
    "fix-breaks-neighbour": stays_advice,
    "fix-drops-attributes": attributes_survive,
    "fix-guessed-release": keys_are_kept,
    "fix-never-settles": fixes_settle,
    "fix-read-only": read_only_is_left,
    "fix-wakes-gc": stays_advice,
    "fix-wakes-image": stays_advice,
    "fix-wakes-pod-defaults": stays_advice,
    "fix-wakes-tls": stays_advice,
    "foreign-config-network": is_accepted("network.yaml"),
    "istio-turned-off": istio_stays_on,
    "kubeconfig-broken": broken_kubeconfig_stops,
    "kubeconfig-list": cluster_is_called("absent:kubeconfig"),
    "kubeconfig-no-scheme": cluster_is_called("kubeconfig"),
    "kustomize-label-lost": builds_as_before(is_private),
    "kustomize-patch-left": builds_as_before(is_patched),
    "many-fixes-slow": lambda it: is_linear(it, "check till.json", "till.json", many_spellings, 30),
    "many-routes-slow": lambda it: is_linear(
        it, "explain till -n shop --from dump.json", "dump.json", many_routes, 300
    ),
    "migrate-cloud-run": cloud_run_is_skipped,
    "one-mistake-many-findings": one_finding_each,
    "plugin-from-manifests": is_accepted("serving.yaml"),
    "secret-in-sarif": secret_is_not_shown,
    "secret-in-snippet": secret_is_not_shown,
    "section-without-config-map": is_accepted("serving.yaml", "--config", "defaults.yaml"),
    "server-unavailable": outage_is_told,
    "window-advice": window_advice_is_whole,
}

if __name__ == "__main__":
    sys.exit(run_on_copies(__doc__, CASES, "cases give what is expected"))
