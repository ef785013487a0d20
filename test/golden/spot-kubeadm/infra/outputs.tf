# Written by Keelson. Edit the cluster file instead.

locals {
  api_url              = "https://${aws_lb.api_public.dns_name}:6443"
  kubeconfig_parameter = "/keelson/spot-lab/control-plane/admin.conf"
  vpc_id               = aws_vpc.main.id

  private_subnet_ids = {
    "eu-north-1a" = aws_subnet.private_eu_north_1a.id
    "eu-north-1b" = aws_subnet.private_eu_north_1b.id
  }

  public_subnet_ids = {
    "eu-north-1a" = aws_subnet.public_eu_north_1a.id
    "eu-north-1b" = aws_subnet.public_eu_north_1b.id
  }

  security_group_ids = {
    "control-plane" = aws_security_group.control_plane.id
    workers         = aws_security_group.workers.id
    "api-internal"  = aws_security_group.api_internal.id
    "api-public"    = aws_security_group.api_public.id
  }

  role_arns = {
    "control-plane" = aws_iam_role.control_plane.arn
    worker          = aws_iam_role.worker.arn
  }

  role_names = {
    "control-plane" = aws_iam_role.control_plane.name
    worker          = aws_iam_role.worker.name
  }
}

output "api_url" {
  description = "Where people reach the API."
  value       = local.api_url
}

output "kubeconfig_parameter" {
  description = "The SSM parameter with the admin kubeconfig."
  value       = local.kubeconfig_parameter
}

output "vpc_id" {
  description = "The cluster's VPC."
  value       = local.vpc_id
}

output "private_subnet_ids" {
  description = "By zone."
  value       = local.private_subnet_ids
}

output "public_subnet_ids" {
  description = "By zone."
  value       = local.public_subnet_ids
}

output "security_group_ids" {
  description = "By what they guard."
  value       = local.security_group_ids
}

output "role_arns" {
  description = "By who has the role."
  value       = local.role_arns
}

output "role_names" {
  description = "By who has the role."
  value       = local.role_names
}
