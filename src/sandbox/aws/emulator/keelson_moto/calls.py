"""Reads each call to AWS by botocore's model of its service, and counts it."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache, cached_property
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import parse_qsl
from wsgiref.types import WSGIEnvironment

from botocore.exceptions import UnknownServiceError
from moto.core.models import DEFAULT_ACCOUNT_ID as ACCOUNT
from moto.core.parsers import PROTOCOL_PARSERS
from moto.core.utils import get_service_model
from moto.utilities.utils import get_partition
from werkzeug.wrappers import Request

from .callers import ADMINISTRATOR

# A call's parameters, or a structure among them, under the names of AWS's API reference.
Params = Mapping[str, Any]

CALLS: defaultdict[str, Counter[str]] = defaultdict(Counter)
CREDENTIAL = re.compile(r"([^/=\s]*)/\w+/([\w-]+)/([\w-]+)/aws4_request")
S3_CONTROL = "/v20180820/"
WEB_IDENTITY = "AssumeRoleWithWebIdentity"
STS_HOST = re.compile(r"sts\.([\w-]+)\.amazonaws\.")
# The region that serves a partition's global services.
HOME_REGIONS = {"aws": "us-east-1", "aws-cn": "cn-north-1", "aws-eusc": "eusc-de-east-1", "aws-us-gov": "us-gov-west-1"}
# botocore's names of the services that sign under another.
MODELS = {"elasticloadbalancing": "elbv2", "elasticfilesystem": "efs"}


class Call:
    """One request. `service` is the name under which it is signed, and `key` is empty if it is not signed."""

    def __init__(self, environ: WSGIEnvironment) -> None:
        self.request = Request(environ, populate_request=False)
        self.body = self.request.get_data()
        # moto reads the body again.
        environ.update({"wsgi.input": BytesIO(self.body), "CONTENT_LENGTH": str(len(self.body))})
        signature = environ.get("HTTP_AUTHORIZATION") or self.request.args.get("X-Amz-Credential", "")
        scope = CREDENTIAL.search(signature)
        self.key, self.region, self.service = scope.groups() if scope else ("", "", "")
        self.partition = get_partition(self.region)
        self._form: dict[str, str] = {}
        self._located: dict[str, str] = {}
        if target := environ.get("HTTP_X_AMZ_TARGET"):
            self.protocol, self.operation = "json", str(target).rpartition(".")[2]
        elif self.service != "s3" and (form := self._read_form()):
            self._form = form
            self.protocol, self.operation = "ec2" if self.service == "ec2" else "query", form["Action"]
            if self.operation == WEB_IDENTITY:
                self._place_unsigned()
        else:
            self.protocol = "rest-xml" if self.service in ("s3", "route53", "cloudfront") else "rest-json"
            self.operation, self._located = self._route()

    @cached_property
    def params(self) -> Params:
        """The parameters. Of an XML request, these are only those in the path and the query."""
        if self._form:
            operation = get_service_model(self._model).operation_model(self.operation)
            parser: Any = PROTOCOL_PARSERS[self.protocol]
            return dict(parser().parse({"query_params": self._form}, operation))
        body = json.loads(self.body or "{}") if self.protocol != "rest-xml" else {}
        return {**self.request.args, **self._located, **body}

    @property
    def is_dry_run(self) -> bool:
        """Whether the caller only asks EC2 if it has the permissions."""
        return self.protocol == "ec2" and self._form.get("DryRun") == "true"

    def arn(self, resource: str, service: str = "") -> str:
        """Returns the ARN of one of the account's resources in the call's region."""
        return f"arn:{self.partition}:{service or self.service}:{self.region}:{ACCOUNT}:{resource}"

    @property
    def _model(self) -> str:
        if self.service == "s3" and self.request.path.startswith(S3_CONTROL):
            return "s3control"
        if self._form.get("Version") == "2012-06-01" and self.service == "elasticloadbalancing":
            return "elb"
        return MODELS.get(self.service, self.service)

    def _place_unsigned(self) -> None:
        """A web identity's call has no signature to name its region, which is in the host name or else unknown."""
        host = STS_HOST.match(self.request.host)
        partition = self._form.get("RoleArn", "").removeprefix("arn:").partition(":")[0]
        self.key, self.service = "", "sts"
        self.region = host[1] if host else HOME_REGIONS.get(partition, HOME_REGIONS["aws"])
        self.partition = get_partition(self.region)

    def _read_form(self) -> dict[str, str]:
        is_form = self.request.mimetype == "application/x-www-form-urlencoded"
        text = self.body.decode(errors="replace") if is_form else self.request.query_string.decode(errors="replace")
        form = dict(parse_qsl(text, keep_blank_values=True))
        return form if "Action" in form else {}

    def _route(self) -> tuple[str, dict[str, str]]:
        request = self.request
        given = {name.lower() for name in [*request.args, *dict(request.headers)]}
        for route in routes(self._model).get(request.method, []):
            if route.marks <= given and (found := re.fullmatch(route.path, request.path, re.DOTALL)):
                return route.operation, found.groupdict()
        return "", {}


class Route(NamedTuple):
    """A REST operation's path pattern, and the query keys and headers that distinguish it."""

    operation: str
    path: str
    marks: frozenset[str]


@cache
def routes(service: str) -> dict[str, list[Route]]:
    """Returns a service's routes by method, the most specific first. A service that botocore lacks has none."""
    try:
        model = get_service_model(service)
    except UnknownServiceError:
        return {}
    found = defaultdict(list)
    for name in model.operation_names:
        operation = model.operation_model(name)
        path, _, query = operation.http["requestUri"].partition("?")
        path = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", re.sub(r"\{(\w+Arn|\w+(?=\+))\+?\}", r"(?P<\1>.+)", path))
        shape = operation.input_shape
        required = [shape.members[one].serialization for one in shape.required_members] if shape else []
        marks = {one["name"].lower() for one in required if one.get("location") in ("querystring", "header")}
        marks |= {part.partition("=")[0].lower() for part in query.split("&") if part}
        found[operation.http["method"]].append(Route(name, f"{path.removesuffix('/')}/?", frozenset(marks)))
    return {
        method: sorted(
            some, key=lambda one: (-len(one.marks), -one.path.replace("[^/]", "").count("/"), len(one.operation))
        )
        for method, some in found.items()
    }


def record(environ: WSGIEnvironment) -> Call:
    """Reads a call, and counts it unless it is the administrator's."""
    call = Call(environ)
    if call.key != ADMINISTRATOR:
        CALLS[call.key][f"{call.service}:{call.operation}"] += 1
    return call
