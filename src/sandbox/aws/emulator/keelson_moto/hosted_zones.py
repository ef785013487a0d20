"""Seeds the hosted zone that a cluster file names, and changes records by Route 53's rules."""

import re
from os.path import commonprefix
from typing import Any, TypedDict

from moto.core.models import DEFAULT_ACCOUNT_ID as ACCOUNT
from moto.route53.exceptions import InvalidActionValue, Route53ClientError
from moto.route53.models import HostedZoneIdentifier, RecordSet, Route53Backend, route53_backends
from moto.route53.utils import validate_domain_name

from .iam.policies import PLACEHOLDERS
from .patching import replace


class HostedZone(TypedDict):
    """An existing public zone, which contains `domain`."""

    zoneId: str
    domain: str


class InvalidChangeBatch(Route53ClientError):
    """Route 53 refuses a whole batch if it cannot make one of the changes."""

    code = 400

    def __init__(self, message: str) -> None:
        super().__init__("InvalidChangeBatch", message)


def normalized(name: str) -> str:
    """Returns a name in lower case and without its final dot, with an octal escape for each unusual character."""
    plain = re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), name).lower().removesuffix(".")
    return re.sub(r"[^a-z0-9_.-]", lambda character: f"\\{ord(character[0]):03o}", plain)


def seed_zone(partition: str, wanted: HostedZone) -> None:
    """Creates the zone unless it exists. The real name is unknown, so a seeded zone grows to hold a new domain."""
    backend = route53_backends[ACCOUNT][partition]
    zone_id, name = wanted["zoneId"], f"{wanted['domain']}."
    if zone_id not in backend.zones:
        zone = backend.zones.pop(backend.create_hosted_zone(name, private_zone=False).id)
        zone.id = zone_id
        backend.zones[zone_id] = zone
        PLACEHOLDERS.add(zone_id)
    elif zone_id in PLACEHOLDERS:
        zone = backend.zones[zone_id]
        shared = ".".join(commonprefix([one.split(".")[::-1] for one in (zone.name, name)])[::-1])
        apex = [record for record in zone.rrsets if record.name == zone.name and record.type_ in ("NS", "SOA")]
        zone.name = shared or zone.name
        for record in apex:
            record.name = zone.name


def list_records(partition: str) -> list[str]:
    """Returns every record that a zone does not have from its creation."""
    return [
        " ".join(filter(None, [zone.id, record.name, record.type_, record.set_identifier]))
        for zone in route53_backends[ACCOUNT][partition].zones.values()
        for record in zone.rrsets
        if record.type_ not in ("NS", "SOA") or normalized(record.name) != normalized(zone.name)
    ]


def record_of(given: dict[str, Any]) -> RecordSet:
    """Reads a record as moto has parsed it from a request."""
    validate_domain_name(given["Name"], code="InvalidChangeBatch")
    values = (given.get("ResourceRecords") or {}).get("ResourceRecord", [])
    records = [one["Value"] for one in (values if isinstance(values, list) else [values])]
    return RecordSet(given | {"Name": f"{normalized(given['Name'])}.", "ResourceRecords": records})


def key_of(record: RecordSet) -> tuple[str, str | None, str | None]:
    """What no two records of a zone share."""
    return normalized(record.name), record.type_, record.set_identifier


def values_of(record: RecordSet) -> tuple[object, ...]:
    """What a deletion must repeat."""
    target = normalized(record.alias_target["DNSName"]) if record.alias_target else None
    return int(record.ttl), sorted(map(str, record.records)), target


def install() -> None:
    """Applies this module's patches."""
    start_ids_with_z()
    change_batches_whole()


def start_ids_with_z() -> None:
    """The id of every hosted zone begins with Z, and a cluster file accepts no other."""
    original = HostedZoneIdentifier.generate

    def generate(self: HostedZoneIdentifier, existing_ids: list[str] | None = None, tags: None = None) -> str:
        return f"Z{original(self, existing_ids, tags)}"

    replace(HostedZoneIdentifier, generate)


def change_batches_whole() -> None:
    """moto applies half of a faulty batch, creates a record twice, and deletes all records with one identifier."""

    def change_resource_record_sets(self: Route53Backend, zoneid: str, change_list: list[dict[str, Any]]) -> None:
        zone = self.get_hosted_zone(zoneid)
        records = {key_of(record): record for record in zone.rrsets}
        # A batch may create a record before it deletes the one that it replaces.
        for change in sorted(change_list, key=lambda one: one["Action"] != "DELETE"):
            action, record = change["Action"], record_of(change["ResourceRecordSet"])
            key, subject = key_of(record), f"resource record set [name='{record.name}', type='{record.type_}']"
            if not f".{key[0]}".endswith(f".{normalized(zone.name)}"):
                raise InvalidChangeBatch(f"RRSet with DNS name {record.name} is not permitted in zone {zone.name}")
            if action == "DELETE":
                if key not in records:
                    raise InvalidChangeBatch(f"Tried to delete {subject} but it was not found")
                if values_of(records.pop(key)) != values_of(record):
                    raise InvalidChangeBatch(f"Tried to delete {subject} but the values provided do not match")
            elif action not in ("CREATE", "UPSERT"):
                raise InvalidActionValue(action)
            elif action == "CREATE" and key in records:
                raise InvalidChangeBatch(f"Tried to create {subject} but it already exists")
            else:
                records[key] = record
        zone.rrsets = list(records.values())

    replace(Route53Backend, change_resource_record_sets)
