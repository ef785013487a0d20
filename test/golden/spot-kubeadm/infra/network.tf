# Written by Keelson. Edit the cluster file instead.

resource "aws_vpc" "main" {
  cidr_block           = "10.10.0.0/16"
  enable_dns_hostnames = true
  enable_dns_support   = true

  tags = {
    Name              = "spot-lab"
    "keelson/address" = "aws_vpc.main"
  }
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id

  tags = {
    Name              = "spot-lab"
    "keelson/address" = "aws_internet_gateway.main"
  }
}

resource "aws_route_table" "public" {
  vpc_id = aws_vpc.main.id

  tags = {
    Name              = "spot-lab.public"
    "keelson/address" = "aws_route_table.public"
  }
}

resource "aws_route" "public" {
  route_table_id         = aws_route_table.public.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.main.id
}

resource "aws_subnet" "public_eu_north_1a" {
  vpc_id            = aws_vpc.main.id
  availability_zone = "eu-north-1a"
  cidr_block        = "10.10.252.0/22"

  tags = {
    Name                     = "spot-lab.public.eu-north-1a"
    "kubernetes.io/role/elb" = "1"
    "keelson/address"        = "aws_subnet.public_eu_north_1a"
  }

  # When a zone is removed, this has its pools leave the subnet before the subnet is deleted.
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_route_table_association" "public_eu_north_1a" {
  subnet_id      = aws_subnet.public_eu_north_1a.id
  route_table_id = aws_route_table.public.id
}

resource "aws_eip" "nat_eu_north_1a" {
  domain = "vpc"

  tags = {
    Name              = "spot-lab.nat.eu-north-1a"
    "keelson/address" = "aws_eip.nat_eu_north_1a"
  }
}

resource "aws_nat_gateway" "eu_north_1a" {
  allocation_id = aws_eip.nat_eu_north_1a.allocation_id
  subnet_id     = aws_subnet.public_eu_north_1a.id

  tags = {
    Name              = "spot-lab.nat.eu-north-1a"
    "keelson/address" = "aws_nat_gateway.eu_north_1a"
  }

  # It is of no use before its own subnet has a way out.
  depends_on = [aws_route.public, aws_route_table_association.public_eu_north_1a]
}

resource "aws_route_table" "private_eu_north_1a" {
  vpc_id = aws_vpc.main.id

  tags = {
    Name              = "spot-lab.private.eu-north-1a"
    "keelson/address" = "aws_route_table.private_eu_north_1a"
  }
}

resource "aws_route" "private_eu_north_1a" {
  route_table_id         = aws_route_table.private_eu_north_1a.id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.eu_north_1a.id
}

resource "aws_subnet" "private_eu_north_1a" {
  vpc_id            = aws_vpc.main.id
  availability_zone = "eu-north-1a"
  cidr_block        = "10.10.0.0/20"

  tags = {
    Name                              = "spot-lab.private.eu-north-1a"
    "kubernetes.io/role/internal-elb" = "1"
    "keelson/address"                 = "aws_subnet.private_eu_north_1a"
  }

  # When a zone is removed, this has its pools leave the subnet before the subnet is deleted.
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_route_table_association" "private_eu_north_1a" {
  subnet_id      = aws_subnet.private_eu_north_1a.id
  route_table_id = aws_route_table.private_eu_north_1a.id
}

resource "aws_subnet" "public_eu_north_1b" {
  vpc_id            = aws_vpc.main.id
  availability_zone = "eu-north-1b"
  cidr_block        = "10.10.248.0/22"

  tags = {
    Name                     = "spot-lab.public.eu-north-1b"
    "kubernetes.io/role/elb" = "1"
    "keelson/address"        = "aws_subnet.public_eu_north_1b"
  }

  # When a zone is removed, this has its pools leave the subnet before the subnet is deleted.
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_route_table_association" "public_eu_north_1b" {
  subnet_id      = aws_subnet.public_eu_north_1b.id
  route_table_id = aws_route_table.public.id
}

resource "aws_route_table" "private_eu_north_1b" {
  vpc_id = aws_vpc.main.id

  tags = {
    Name              = "spot-lab.private.eu-north-1b"
    "keelson/address" = "aws_route_table.private_eu_north_1b"
  }
}

resource "aws_route" "private_eu_north_1b" {
  route_table_id         = aws_route_table.private_eu_north_1b.id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.eu_north_1a.id
}

resource "aws_subnet" "private_eu_north_1b" {
  vpc_id            = aws_vpc.main.id
  availability_zone = "eu-north-1b"
  cidr_block        = "10.10.16.0/20"

  tags = {
    Name                              = "spot-lab.private.eu-north-1b"
    "kubernetes.io/role/internal-elb" = "1"
    "keelson/address"                 = "aws_subnet.private_eu_north_1b"
  }

  # When a zone is removed, this has its pools leave the subnet before the subnet is deleted.
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_route_table_association" "private_eu_north_1b" {
  subnet_id      = aws_subnet.private_eu_north_1b.id
  route_table_id = aws_route_table.private_eu_north_1b.id
}
