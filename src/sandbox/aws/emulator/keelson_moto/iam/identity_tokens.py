"""Verifies an OpenID Connect token as STS does, against the keys that its issuer has published."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from joserfc import jws
from joserfc.errors import JoseError
from joserfc.jwk import JWKRegistry
from moto.iam.models import OpenIDConnectProvider

from .conditions import listed
from .errors import Refusal
from .policies import backend
from .public_access import Unreadable, locate, read_anonymously

Document = Mapping[str, Any]

ALGORITHMS = ["RS256", "RS384", "RS512", "ES256", "ES384", "ES512"]
DISCOVERY_FIELDS = (
    *("issuer", "jwks_uri", "response_types_supported"),
    *("subject_types_supported", "id_token_signing_alg_values_supported"),
)
CLOCK_SKEW_SECONDS = 300
NO_KEY = (
    "Couldn't retrieve verification key from your identity provider,  please reference AssumeRoleWithWebIdentity "
    "documentation for requirements"
)


class Refused(Exception):
    """STS's answer, and the cause, which STS often keeps to itself."""

    def __init__(self, refusal: Refusal, cause: str = "") -> None:
        super().__init__(cause or refusal.message)
        self.refusal = refusal


def invalid(message: str, cause: str = "") -> Refused:
    """STS has one code for nearly every fault of a token."""
    return Refused(Refusal(400, "InvalidIdentityToken", message), cause)


@dataclass(frozen=True)
class Identity:
    """What a valid token proves."""

    provider: OpenIDConnectProvider
    subject: str
    audience: str


def verify(partition: str, token: str) -> Identity:
    """Raises `Refused`."""
    try:
        unverified = jws.extract_compact(token.encode())
        claims = json.loads(unverified.payload)
        issuer, subject, expiry = str(claims["iss"]), str(claims["sub"]), int(claims["exp"])
        start, audiences = int(claims.get("nbf", 0)), listed(claims.get("azp") or claims["aud"])
    except (JoseError, LookupError, TypeError, ValueError) as error:
        raise invalid("The ID Token provided is not a valid JWT.") from error
    providers = backend(partition).open_id_providers.values()
    provider = next((one for one in providers if f"https://{one.url}" == issuer), None)
    if not provider:
        raise invalid(f"No OpenIDConnect provider found in your account for {issuer}")
    audience = next((one for one in audiences if one in provider.client_id_list), None)
    if not audience:
        cause = f"the token is for {', '.join(audiences)}, and the provider for {', '.join(provider.client_id_list)}"
        raise invalid("Incorrect token audience", cause)
    key = published_key(partition, issuer, unverified.headers().get("kid"))
    try:
        jws.deserialize_compact(token, JWKRegistry.import_key(dict(key)), ALGORITHMS)
    except (JoseError, LookupError, TypeError, ValueError) as error:
        raise invalid("Token signature invalid", f"the published key does not verify the token: {error!r}") from error
    now = int(time.time())
    if now >= expiry + CLOCK_SKEW_SECONDS:
        message = f"Token expired: current date/time {now} must be before the expiration date/time {expiry}"
        raise Refused(Refusal(400, "ExpiredTokenException", message))
    if now < start - CLOCK_SKEW_SECONDS:
        raise invalid("Token is not yet valid")
    return Identity(provider, subject, audience)


def published_key(partition: str, issuer: str, key_id: str | None) -> Document:
    """Follows the issuer's discovery document to its keys."""
    discovery = fetch(partition, f"{issuer.removesuffix('/')}/.well-known/openid-configuration")
    if missing := [name for name in DISCOVERY_FIELDS if not discovery.get(name)]:
        raise invalid(NO_KEY, f"the discovery document lacks {', '.join(missing)}")
    if discovery["issuer"] != issuer:
        raise invalid(NO_KEY, f"the discovery document is that of {discovery['issuer']}")
    keys = fetch(partition, str(discovery["jwks_uri"])).get("keys")
    for key in keys if isinstance(keys, list) else []:
        if key_id and isinstance(key, dict) and key.get("kid") == key_id:
            return key
    raise invalid(NO_KEY, f"{discovery['jwks_uri']} has no key with the token's id, {key_id}")


def fetch(partition: str, url: str) -> Document:
    """STS has no credentials for the account, and reads the documents as anyone could."""
    try:
        document = json.loads(read_anonymously(*locate(partition, url)))
    except (Unreadable, ValueError) as error:
        raise invalid(NO_KEY, f"STS cannot read {url}: {error}") from error
    if not isinstance(document, dict):
        raise invalid(NO_KEY, f"{url} is not a JSON object")
    return document
