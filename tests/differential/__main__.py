"""Sends the same generated objects to kn-usher and to a peer, and prints where their answers differ.

    python3 tests/differential compare --ours URL --peer URL --count 10000
    python3 tests/differential settings --seed 7 | kubectl apply -f -

The peer is any server with Knative's three webhook paths. Both must follow the same ConfigMaps, and `settings` prints
a random set of those. Certificates are not verified, so use it on test servers only. Needs `pip install jsonpatch`.
"""

import argparse
import base64
import copy
import http.client
import json
import ssl
import sys
from collections import Counter
from dataclasses import dataclass
from random import Random
from urllib.parse import urlsplit

import jsonpatch  # type: ignore

import settings
from dice import Json, damage, roll
from objects import KINDS


@dataclass
class Answer:
    verdict: str
    message: str = ""
    warns: bool = False
    object: Json = None


class Webhook:
    def __init__(self, url: str) -> None:
        context = ssl.create_default_context()
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        self.connection = http.client.HTTPSConnection(urlsplit(url).netloc, timeout=30, context=context)
        self.connection.connect()

    def ask(self, path: str, request: Json) -> Answer:
        review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
        try:
            self.connection.request("POST", path, json.dumps(review), {"Content-Type": "application/json"})
            response = json.load(self.connection.getresponse())["response"]
        except (ConnectionResetError, ssl.SSLError, http.client.HTTPException) as error:
            self.connection.close()
            return Answer("no answer", repr(error))
        if not response["allowed"]:
            return Answer("denied", response["status"]["message"])
        patch = json.loads(base64.b64decode(response.get("patch", "")) or "null") or []
        return Answer("allowed", "", bool(response.get("warnings")), jsonpatch.apply_patch(request["object"], patch))


def request_for(new: Json, old: Json = None, subresource: str = "", dry_run: bool = False) -> Json:
    group, _, version = new["apiVersion"].rpartition("/")
    return {
        "uid": "1",
        "kind": {"group": group, "version": version, "kind": new["kind"]},
        "resource": {"group": group, "version": version, "resource": new["kind"].lower() + "s"},
        "subResource": subresource,
        "namespace": new["metadata"]["namespace"],
        "operation": "UPDATE" if old else "CREATE",
        "userInfo": {"username": "editor" if old else "author"},
        "dryRun": dry_run,
        "object": new,
        "oldObject": old,
    }


def without_nulls(value: Json) -> Json:
    """Go writes `null` and an empty status where kn-usher writes nothing."""
    if isinstance(value, dict):
        members = {key: without_nulls(member) for key, member in value.items() if member is not None}
        return {key: member for key, member in members.items() if key != "status"}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


class Comparison:
    def __init__(self, ours: Webhook, peer: Webhook) -> None:
        self.ours, self.peer = ours, peer
        self.counts: Counter[str] = Counter()

    def review(self, path: str, request: Json) -> Json:
        """Gives the object as the peer admits it, or None."""
        ours, peer = self.ours.ask(path, request), self.peer.ask(path, request)
        self.counts.update(["reviews", f"{peer.verdict} by the peer"])
        patch = jsonpatch.make_patch(without_nulls(ours.object), without_nulls(peer.object)).patch
        differences = {"verdict": ours.verdict != peer.verdict, "warnings": ours.warns != peer.warns, "defaults": patch}
        if difference := next((name for name, differs in differences.items() if differs), None):
            self.counts[f"differ in {difference}"] += 1
            print(json.dumps({
                "difference": difference,
                "ours": f"{ours.verdict} {ours.message}",
                "peer": f"{peer.verdict} {peer.message}",
                "patch": patch if difference == "defaults" else None,
                "path": path,
                "request": request,
            }))
        return peer.object

    def admit(self, request: Json) -> Json:
        """As the API server does it: defaulting, and then validation of the result."""
        self.counts["objects"] += 1
        if request["object"]["kind"] == "ConfigMap":
            return self.review("/config-validation", request)
        defaulted = self.review("/defaulting", request)
        return defaulted and self.review("/resource-validation", request | {"object": defaulted})


def generate(kind: str, random: Random) -> Json:
    api_version, _, metadata, spec = KINDS[kind]
    template = {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}
    generated = roll(template, random, oddness=random.choice([0, 0.05, 0.2]))
    if random.random() < 0.15:
        damage(generated["spec"], random)
    return generated


def edited(stored: Json, random: Random) -> Json:
    new = copy.deepcopy(stored)
    match random.randrange(3):
        case 0:
            new["spec"] = generate(stored["kind"], random)["spec"]
        case 1:
            damage(new["spec"], random)
        case _:
            new["metadata"]["labels"] = {"edited": "true"}
    return new


def compare(comparison: Comparison, count: int, random: Random) -> None:
    while comparison.counts["objects"] < count:
        if random.random() < 0.25:
            comparison.admit(request_for(settings.to_validate(random)))
            continue
        [kind] = random.choices(list(KINDS), [weight for _, weight, _, _ in KINDS.values()])
        stored = comparison.admit(request_for(generate(kind, random), dry_run=random.random() < 0.03))
        if stored and random.random() < 0.4:
            comparison.admit(request_for(edited(stored, random), stored, "status" if random.random() < 0.1 else ""))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    comparing = commands.add_parser("compare", help="print a line of JSON for each difference")
    comparing.add_argument("--ours", required=True, metavar="URL")
    comparing.add_argument("--peer", required=True, metavar="URL")
    comparing.add_argument("--count", type=int, default=10_000, help="how many objects")
    for command in comparing, commands.add_parser("settings", help="print ConfigMaps for both to follow"):
        command.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    random = Random(args.seed)
    if args.command == "settings":
        print(json.dumps({"apiVersion": "v1", "kind": "List", "items": settings.to_follow(random)}))
        return 0
    try:
        comparison = Comparison(Webhook(args.ours), Webhook(args.peer))
        compare(comparison, args.count, random)
    except OSError as error:
        sys.exit(f"cannot reach a webhook: {error}. Check --ours and --peer")
    print(json.dumps(comparison.counts, sort_keys=True), file=sys.stderr)
    return int(any(name.startswith("differ") for name in comparison.counts))


if __name__ == "__main__":
    sys.exit(main())
