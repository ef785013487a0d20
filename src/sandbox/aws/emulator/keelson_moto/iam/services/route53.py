"""Route 53, whose ARNs have neither a region nor an account."""

from xml.etree.ElementTree import fromstring

from ...calls import Call
from ...hosted_zones import normalized
from ..principals import Caller
from ..requirements import Keys, Requirements, Resource, action_of, require, without_resource

CHANGE = "route53:ChangeResourceRecordSets"
TYPES = ("hostedzone", "change", "healthcheck")


def keys_of_batch(call: Call) -> Keys:
    """IAM judges a batch as a whole, by the names, types and actions of all its changes."""
    changes = fromstring(call.body).findall("{*}ChangeBatch/{*}Changes/{*}Change")

    def each(path: str) -> list[str]:
        return sorted({change.findtext(path, "") for change in changes})

    return {
        f"{CHANGE}NormalizedRecordNames": [normalized(name) for name in each("{*}ResourceRecordSet/{*}Name")],
        f"{CHANGE}RecordTypes": each("{*}ResourceRecordSet/{*}Type"),
        f"{CHANGE}Actions": each("{*}Action"),
    }


def derive(call: Call, _: Caller) -> Requirements:
    """A path has the API's version, and then the resource as its ARN names it. The tagging calls put `tags` between."""
    kind, name = [*(part for part in call.request.path.split("/")[2:] if part != "tags"), "", ""][:2]
    if kind not in TYPES or not name:
        yield without_resource(call)
        return
    action = action_of(call)
    resource = Resource(f"arn:{call.partition}:route53:::{kind}/{name}", kind)
    yield require(action, resource, keys_of_batch(call) if action == CHANGE else None)
