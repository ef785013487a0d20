"""Security group rules and NAT gateways."""

from moto.ec2.models.nat_gateways import NatGateway, NatGatewayBackend
from moto.ec2.models.security_groups import SecurityGroupRule

from .patching import replace


def install() -> None:
    """Applies this module's patches."""
    describe_rules_between_groups()
    delete_interfaces_with_gateways()


def describe_rules_between_groups() -> None:
    """AWS keeps the description of a rule whose source is a group, as it does when that is a range."""

    def description(rule: SecurityGroupRule) -> str | None:
        return rule.ip_range.get("Description") or rule.source_group.get("Description")

    setattr(SecurityGroupRule, description.__name__, property(description))


def delete_interfaces_with_gateways() -> None:
    """On AWS, a NAT gateway's interface goes when the gateway does."""
    original = NatGatewayBackend.delete_nat_gateway

    def delete_nat_gateway(self: NatGatewayBackend, nat_gateway_id: str) -> NatGateway:
        gateway = original(self, nat_gateway_id)
        gateway.ec2_backend.enis.pop(gateway._eni.id, None)
        return gateway

    replace(NatGatewayBackend, delete_nat_gateway)
