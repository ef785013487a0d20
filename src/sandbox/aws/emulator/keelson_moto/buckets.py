"""Patches for S3 buckets."""

from xml.etree.ElementTree import fromstring

from moto.core.common_types import TYPE_RESPONSE
from moto.s3.responses import S3Response
from werkzeug.wrappers import Request

from .patching import replace


def install() -> None:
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
