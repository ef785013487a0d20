"""Adds the calls that change the audiences of an IAM OIDC provider, which moto lacks."""

from moto.core.responses import ActionResult, EmptyResult
from moto.iam.responses import IamResponse


def install() -> None:
    """Applies this module's patches."""
    for method in (add_client_id_to_open_id_connect_provider, remove_client_id_from_open_id_connect_provider):
        setattr(IamResponse, method.__name__, method)


def remove_client_id_from_open_id_connect_provider(self: IamResponse) -> ActionResult:
    """IAM accepts an audience that the provider does not have."""
    provider = self.backend.get_open_id_connect_provider(self._get_param("OpenIDConnectProviderArn"))
    provider.client_id_list = [one for one in provider.client_id_list if one != self._get_param("ClientID")]
    return EmptyResult()


def add_client_id_to_open_id_connect_provider(self: IamResponse) -> ActionResult:
    """IAM accepts an audience that the provider already has."""
    provider = self.backend.get_open_id_connect_provider(self._get_param("OpenIDConnectProviderArn"))
    provider.client_id_list = list(dict.fromkeys([*provider.client_id_list, self._get_param("ClientID")]))
    return EmptyResult()
