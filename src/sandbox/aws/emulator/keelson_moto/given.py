"""Seeds the existing VPC that a cluster file names, with the same ids."""

from typing import TypedDict
from unittest.mock import patch

from moto.ec2.models import EC2Backend


class Subnet(TypedDict):
    """An existing subnet. `defaultRoute` is the target of its default route: `internet`, `carrier` or `transit`."""

    id: str
    zone: str
    range: str
    defaultRoute: str


class Vpc(TypedDict):
    """An existing VPC. `groups` holds the ids of its security groups."""

    id: str
    range: str
    subnets: list[Subnet]
    groups: list[str]


def seed_vpc(ec2: EC2Backend, wanted: Vpc) -> None:
    """Creates each part of the VPC that does not exist yet."""
    vpc = wanted["id"]
    if vpc not in ec2.vpcs:
        with patch("moto.ec2.models.vpcs.random_vpc_id", return_value=vpc):
            ec2.create_vpc(wanted["range"]).enable_dns_hostnames = True
    for group in wanted["groups"]:
        if not ec2.get_security_group_from_id(group):
            with patch("moto.ec2.models.security_groups.random_security_group_id", return_value=group):
                ec2.create_security_group(f"given-{group}", "Given", vpc)
    present = {subnet for zone in ec2.subnets.values() for subnet in zone}
    for subnet in wanted["subnets"]:
        if subnet["id"] not in present:
            with patch("moto.ec2.models.subnets.random_subnet_id", return_value=subnet["id"]):
                ec2.create_subnet(vpc, subnet["range"], availability_zone=subnet["zone"])
            route(ec2, vpc, subnet)


def route(ec2: EC2Backend, vpc: str, subnet: Subnet) -> None:
    """Gives a subnet its own route table with a default route. No traffic ever passes through these gateways."""
    table = ec2.create_route_table(vpc).id
    ec2.associate_route_table(table, subnet_id=subnet["id"])
    if subnet["defaultRoute"] == "carrier":
        ec2.create_route(table, "0.0.0.0/0", carrier_gateway_id=ec2.create_carrier_gateway(vpc).id)
    elif subnet["defaultRoute"] == "transit":
        ec2.create_route(table, "0.0.0.0/0", transit_gateway_id=ec2.create_transit_gateway("Given").id)
    else:
        gateway = next((one for one in ec2.internet_gateways.values() if one.vpc and one.vpc.id == vpc), None)
        if not gateway:
            gateway = ec2.create_internet_gateway()
            ec2.attach_internet_gateway(gateway.id, vpc)
        ec2.create_route(table, "0.0.0.0/0", gateway_id=gateway.id)
