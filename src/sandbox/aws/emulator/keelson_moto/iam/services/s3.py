"""S3, whose actions often have other names than its operations."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import parse_qsl, unquote
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from moto.core.models import DEFAULT_ACCOUNT_ID as ACCOUNT
from moto.s3.models import FakeBucket, FakeKey, S3Backend, s3_backends
from werkzeug.wrappers import Response

from ...calls import Call
from .. import catalog
from ..errors import Refusal
from ..evaluation import Need
from ..policies import parsed
from ..principals import Caller
from ..public_access import is_public, who_blocks
from ..requirements import Invalid, Keys, Requirement, Requirements, Resource, Underivable, need, require
from ..tags import request_keys
from .kms import use_key

ACTIONS = {
    **dict.fromkeys(("HeadBucket", "ListObjects", "ListObjectsV2"), "ListBucket"),
    **dict.fromkeys(("GetObjectAttributes", "HeadObject"), "GetObject"),
    **dict.fromkeys(("CompleteMultipartUpload", "CopyObject", "CreateMultipartUpload"), "PutObject"),
    **dict.fromkeys(("UploadPart", "UploadPartCopy"), "PutObject"),
    "DeleteBucketTagging": "PutBucketTagging",
    "DeleteObjects": "DeleteObject",
    "ListBuckets": "ListAllMyBuckets",
    "ListMultipartUploads": "ListBucketMultipartUploads",
    "ListObjectVersions": "ListBucketVersions",
    "ListParts": "ListMultipartUploadParts",
}
# What a bucket's settings are called in operations and in actions. Deleting one of these needs the Put action.
SETTINGS = {
    "BucketAccelerateConfiguration": "AccelerateConfiguration",
    "BucketCors": "BucketCORS",
    "BucketEncryption": "EncryptionConfiguration",
    "BucketLifecycle": "LifecycleConfiguration",
    "BucketLifecycleConfiguration": "LifecycleConfiguration",
    "BucketNotificationConfiguration": "BucketNotification",
    "BucketOwnershipControls": "BucketOwnershipControls",
    "BucketReplication": "ReplicationConfiguration",
    "ObjectLockConfiguration": "BucketObjectLockConfiguration",
    "PublicAccessBlock": "BucketPublicAccessBlock",
}
ACTIONS |= {
    verb + setting: verb.replace("Delete", "Put") + name
    for setting, name in SETTINGS.items()
    for verb in ("Get", "Put", "Delete")
}
# The headers that need a further action, by the action that they come with.
HEADERS = {
    "PutObject": {"x-amz-tagging": "PutObjectTagging", "x-amz-acl": "PutObjectAcl"},
    "CreateBucket": {"x-amz-object-ownership": "PutBucketOwnershipControls"},
}


def backend(call: Call) -> S3Backend:
    """Returns the account's S3."""
    s3: S3Backend = s3_backends[ACCOUNT][call.partition]
    return s3


def derive(call: Call, caller: Caller) -> Requirements:
    """S3 says that a bucket does not exist before it authorizes anything."""
    params = call.params
    action = ACTIONS.get(call.operation, call.operation)
    name = params.get("Bucket") or params.get("resourceArn", "").partition(":::")[2]
    if not name and action.endswith("BucketPublicAccessBlock"):
        # S3 Control has operations of the same names for the account's own settings.
        yield require(f"s3:{action.replace('Bucket', 'Account')}", keys=keys_of(call))
        return
    if not catalog.describe(f"s3:{action}") or not (name or action == "ListAllMyBuckets"):
        raise Underivable("the sandbox knows no IAM action for this operation")
    bucket = backend(call).buckets.get(name)
    keys = keys_of(call)
    if bucket and action == "PutBucketPolicy":
        refuse_public_policy(call, bucket)
    if not name:
        yield require(f"s3:{action}", keys=keys)
    elif call.operation == "DeleteObjects" and bucket:
        yield from (on_object(call, action, name, key, version, keys) for key, version in objects_in(call))
    elif "Key" in params and bucket:
        yield on_object(call, action, name, params["Key"], params.get("versionId"), keys)
        yield from (read if action == "GetObject" else write)(call, caller, bucket, keys)
    elif bucket or action == "CreateBucket":
        tags = tags_in_body(call) if action in ("CreateBucket", "TagResource") else {}
        keys = {**keys, **request_keys(tags, call.request.args.getlist("tagKeys"))}
        further = [*implied_by_headers(call, action), *(["TagResource"] if tags and action == "CreateBucket" else [])]
        yield from (require(f"s3:{one}", resource_of(call, name), keys) for one in (action, *further))


def refuse_public_policy(call: Call, bucket: FakeBucket) -> None:
    """A public access block refuses a public policy, whatever the caller may do."""
    owner = who_blocks(bucket, "block_public_policy")
    if owner and is_public(parsed("the new bucket policy", call.body.decode())):
        message = f"Public policies are prevented by the BlockPublicPolicy setting of {owner}."
        raise Invalid(Refusal(403, "AccessDenied", message))


def keys_of(call: Call) -> Keys:
    """The keys that S3 takes from a request's headers and query."""
    headers, args = call.request.headers, call.request.args
    names = [key.removeprefix("s3:") for key in catalog.condition_keys("s3:PutObject", "") if ":x-amz-" in key]
    location = re.search(rb"<LocationConstraint>(.+?)<", call.body) if call.operation == "CreateBucket" else None
    return {
        **{f"s3:{name}": headers.get(name) for name in (*names, "x-amz-object-ownership", "if-match", "if-none-match")},
        **{f"s3:{name}": args.get(name) for name in ("prefix", "delimiter", "max-keys")},
        "s3:locationconstraint": location and location[1].decode(),
        "s3:ResourceAccount": ACCOUNT,
        "s3:authType": "REST-HEADER" if "Authorization" in headers else "REST-QUERY-STRING",
        "s3:signatureversion": "AWS4-HMAC-SHA256",
        "s3:TlsVersion": "1.3",
        "s3:AccessGrantsInstanceArn": None,
    }


def resource_of(call: Call, name: str, key: str | None = None) -> Resource:
    """A bucket or an object. Its tags become keys only under ABAC, which is off by default."""
    bucket = backend(call).buckets.get(name)
    policy = parsed(f"the bucket policy of {name}", bucket.policy.decode()) if bucket and bucket.policy else None
    arn = f"arn:{call.partition}:s3:::{name}"
    kind, arn = ("bucket", arn) if key is None else ("object", f"{arn}/{key}")
    return Resource(arn, kind, keys={"s3:BucketTag/*": None}, policy=policy)


def on_object(call: Call, action: str, bucket: str, key: str, version: str | None, keys: Keys) -> Requirement:
    """A call that names a version has an action of its own."""
    versioned = action.replace("Object", "ObjectVersion")
    action = versioned if version and catalog.describe(f"s3:{versioned}") else action
    return require(f"s3:{action}", resource_of(call, bucket, key), {**keys, "s3:versionid": version})


def implied_by_headers(call: Call, action: str) -> list[str]:
    """Returns the further actions that a request's headers need."""
    return [one for header, one in HEADERS.get(action, {}).items() if header in call.request.headers]


def read(call: Call, caller: Caller, bucket: FakeBucket, keys: Keys) -> Requirements:
    """S3 tells only those who may list a bucket that an object is missing, and denies the others."""
    found = bucket.keys.get(call.params["Key"])
    if isinstance(found, FakeKey):
        if found.kms_key_id and call.operation == "GetObject":
            yield from use_key(call, found.kms_key_id, "s3", ["Decrypt"])
    elif "versionId" not in call.params:
        unlisted = {name: value for name, value in keys.items() if name != "s3:prefix"}
        listing = need("s3:ListBucket", resource_of(call, bucket.name), unlisted)
        # Machines look for objects that may not exist yet, and take either answer.
        yield Requirement(listing, is_routine=caller.instance is not None)


def write(call: Call, _: Caller, bucket: FakeBucket, keys: Keys) -> Requirements:
    """What writing an object needs besides s3:PutObject."""
    if ACTIONS.get(call.operation, call.operation) != "PutObject":
        return
    headers = call.request.headers
    for action in implied_by_headers(call, "PutObject"):
        yield on_object(call, action, bucket.name, call.params["Key"], None, keys)
    if source := headers.get("x-amz-copy-source"):
        path, _mark, query = source.partition("?")
        name, key = unquote(path).removeprefix("/").split("/", 1)
        yield on_object(call, "GetObject", name, key, dict(parse_qsl(query)).get("versionId"), keys)
    default = (bucket.encryption or {}).get("Rule", {}).get("ApplyServerSideEncryptionByDefault", {})
    if key_id := headers.get("x-amz-server-side-encryption-aws-kms-key-id") or default.get("KMSMasterKeyID"):
        yield from use_key(call, key_id, "s3", ["GenerateDataKey"])


def tags_in_body(call: Call) -> dict[str, str]:
    """Reads the tags of an XML request."""
    tags = fromstring(call.body).iterfind(".//{*}Tag") if call.body else ()
    return {one.findtext("{*}Key", ""): one.findtext("{*}Value", "") for one in tags}


def objects_in(call: Call) -> Iterator[tuple[str, str | None]]:
    """Returns the keys and the versions of DeleteObjects."""
    for one in fromstring(call.body).iterfind("{*}Object"):
        yield one.findtext("{*}Key", ""), one.findtext("{*}VersionId")


def delete_allowed_objects(call: Call, refusals: Sequence[tuple[Need, Refusal]]) -> Response:
    """DeleteObjects succeeds whatever is denied, and lists an error for each object that it may not delete."""
    bucket = call.params["Bucket"]
    denied = {(one.resource, *one.context.get("s3:versionid", [])): refusal for one, refusal in refusals}
    is_quiet = fromstring(call.body).findtext("{*}Quiet") == "true"
    result = Element("DeleteResult", xmlns="http://s3.amazonaws.com/doc/2006-03-01/")
    for key, version in objects_in(call):
        fields = {"Key": key} | ({"VersionId": version} if version else {})
        if refusal := denied.get((resource_of(call, bucket, key).arn, *filter(None, [version]))):
            fields |= {"Code": refusal.code, "Message": refusal.message}
        else:
            backend(call).delete_object(bucket, key, version_id=version)
        if refusal or not is_quiet:
            entry = SubElement(result, "Error" if refusal else "Deleted")
            for name, text in fields.items():
                SubElement(entry, name).text = text
    return Response(tostring(result), mimetype="application/xml")
