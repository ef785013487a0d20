"""Patches for S3 buckets."""

from xml.etree.ElementTree import fromstring

from moto.core.common_types import TYPE_RESPONSE
from moto.iam.access_control import PermissionResult
from moto.s3.exceptions import S3ClientError
from moto.s3.models import FakeBucket, FakeDeleteMarker, PublicAccessBlock, S3Backend
from moto.s3.responses import S3Response
from werkzeug.wrappers import Request

from .patching import replace


def install() -> None:
    """Applies this module's patches."""
    create_with_tags()
    keep_account_namespaces()
    block_public_access()
    leave_denials_to_the_gate()
    # moto disposes of every version of a key when it empties a bucket whose versioning is suspended.
    setattr(FakeDeleteMarker, "dispose", lambda _: None)  # noqa: B010


def block_public_access() -> None:
    """A new bucket has all four settings of the public access block."""
    original = S3Backend.create_bucket

    def create_bucket(self: S3Backend, bucket_name: str, region_name: str) -> FakeBucket:
        bucket = original(self, bucket_name, region_name)
        bucket.public_access_block = PublicAccessBlock("true", "true", "true", "true")
        return bucket

    replace(S3Backend, create_bucket)


def leave_denials_to_the_gate() -> None:
    """moto applies the Deny statements of a bucket policy whatever their principals and conditions are."""
    original = FakeBucket.get_permission

    def get_permission(self: FakeBucket, action: str, resource: str) -> PermissionResult:
        result: PermissionResult = original(self, action, resource)
        return PermissionResult.NEUTRAL if result == PermissionResult.DENIED else result

    replace(FakeBucket, get_permission)


def create_with_tags() -> None:
    """Makes CreateBucket accept tags, as S3 does."""
    original = S3Response._bucket_response_put

    def _bucket_response_put(
        self: S3Response, request: Request, name: str, query: dict[str, str]
    ) -> str | TYPE_RESPONSE:
        answer = original(self, request, name, query)
        if not query and self.body:
            tags = fromstring(self.body).findall("{*}Tags/{*}Tag")
            given = {tag.findtext("{*}Key", ""): tag.findtext("{*}Value", "") for tag in tags}
            self.backend.put_bucket_tagging(name, given)
        return answer

    replace(S3Response, _bucket_response_put)


def keep_account_namespaces() -> None:
    """S3 creates a bucket whose name ends in -an only on request, and only with the caller's account and Region."""
    original = S3Response._bucket_response_put

    def _bucket_response_put(
        self: S3Response, request: Request, name: str, query: dict[str, str]
    ) -> str | TYPE_RESPONSE:
        is_requested = request.headers.get("x-amz-bucket-namespace") == "account-regional"
        if not query and name.endswith("-an") and not is_requested:
            raise S3ClientError("MissingNamespaceHeader", "An account regional bucket needs x-amz-bucket-namespace.")
        if not query and is_requested and not name.endswith(f"-{self.current_account}-{self.region}-an"):
            raise S3ClientError("InvalidBucketName", "The name lacks the suffix of this account and Region.")
        return original(self, request, name, query)

    replace(S3Response, _bucket_response_put)
