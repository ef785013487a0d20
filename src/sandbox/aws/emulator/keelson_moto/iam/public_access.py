"""What S3 lets an anonymous caller read, and its public access blocks. Nothing is fetched over the network."""

import re
from urllib.parse import unquote, urlsplit

from moto.core.models import DEFAULT_ACCOUNT_ID as ACCOUNT
from moto.s3.models import FakeBucket, FakeKey, s3_backends
from moto.s3control.models import s3control_backends
from werkzeug.wrappers import Response

from ..calls import Call
from .evaluation import Need, Policy, Principal, Unjudgeable, evaluate
from .policies import parsed

S3_HOST = re.compile(r"(?:(?P<bucket>.+)\.)?s3(?:\.dualstack)?(?:\.(?P<region>[a-z0-9-]+))?\.(?P<domain>amazonaws\..+)")
DOMAINS = {"aws-cn": "amazonaws.com.cn", "aws-eusc": "amazonaws.eu"}
ANONYMOUS = Principal("anonymous", "anonymous", ())
ANONYMOUS_KEYS = {"aws:SecureTransport": "true", "aws:PrincipalType": "Anonymous", "s3:TlsVersion": "1.3"}


class Unreadable(Exception):
    """An anonymous request for a URL fails. The message says why."""


def who_blocks(bucket: FakeBucket, setting: str) -> str:
    """Says whose public access block has a setting, such as `block_public_policy`. Empty if nobody's has."""
    account = s3control_backends[ACCOUNT][bucket.partition].public_access_block
    blocks = {"the account": account, f"the bucket {bucket.name}": bucket.public_access_block}
    return next((owner for owner, block in blocks.items() if str(getattr(block, setting, "")).lower() == "true"), "")


def is_public(policy: Policy) -> bool:
    """S3 also counts some statements with conditions as public. The emulator counts only those without any."""
    return any(
        not one.denies
        and one.body.get("Principal") in ("*", {"AWS": "*"}, {"AWS": ["*"]})
        and not one.body.get("Condition")
        for one in policy.statements
    )


def locate(partition: str, url: str) -> tuple[FakeBucket, str]:
    """Returns the bucket and the key that a URL names, in the virtual-hosted style or in the path style."""
    parts = urlsplit(url)
    host = S3_HOST.fullmatch(parts.netloc)
    if parts.scheme != "https" or not host or host["domain"] != DOMAINS.get(partition, "amazonaws.com"):
        raise Unreadable("it is not an HTTPS address of S3, and the sandbox reaches nothing else")
    name, key = host["bucket"], unquote(parts.path).removeprefix("/")
    if not name:
        name, _, key = key.partition("/")
    elif "." in name:
        raise Unreadable("S3's certificate does not cover a bucket whose name has a dot")
    bucket = s3_backends[ACCOUNT][partition].buckets.get(name)
    if not bucket:
        raise Unreadable(f"the bucket {name} does not exist")
    if host["region"] not in (None, bucket.region_name):
        raise Unreadable(f"the bucket {name} is in {bucket.region_name}")
    return bucket, key


def answer_anonymous_read(call: Call) -> Response | None:
    """Answers an unsigned GetObject in the path style. Returns None for any other request."""
    name, _, key = call.request.path.removeprefix("/").partition("/")
    if call.request.method != "GET" or not key or name not in s3_backends.bucket_accounts:
        return None
    partition, account = s3_backends.bucket_accounts[name]
    try:
        return Response(read_anonymously(s3_backends[account][partition].buckets[name], key))
    except Unreadable:
        # S3 does not tell a stranger whether an object exists.
        return Response("<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>", 403)


def read_anonymously(bucket: FakeBucket, key: str) -> bytes:
    """Returns an object that its bucket's policy opens to everyone. ACLs are off, as in every new bucket."""
    if not bucket.policy:
        raise Unreadable(f"the bucket {bucket.name} has no policy")
    if owner := who_blocks(bucket, "restrict_public_buckets"):
        raise Unreadable(f"the public access block of {owner} has RestrictPublicBuckets")
    policy = parsed(f"the bucket policy of {bucket.name}", bucket.policy.decode())
    need = Need("s3:GetObject", f"arn:{bucket.partition}:s3:::{bucket.name}/{key}", ANONYMOUS_KEYS, policy, True)
    try:
        verdict = evaluate(ANONYMOUS, need)
    except Unjudgeable as error:
        raise Unreadable(str(error)) from error
    if not verdict.allowed:
        raise Unreadable(verdict.explanation)
    found = bucket.keys.get(key)
    if not isinstance(found, FakeKey):
        raise Unreadable("the object does not exist")
    if str(found.encryption).startswith("aws:kms"):
        raise Unreadable("the object is encrypted with a KMS key, which only a signed request can use")
    return found.value
