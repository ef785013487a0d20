# Written by Keelson. Edit the cluster file instead.

output "api_url" {
  description = "Where people reach the API."
  value       = "https://${aws_lb.api_public.dns_name}:6443"
}

output "kubeconfig_parameter" {
  description = "The SSM parameter with the admin kubeconfig."
  value       = "/keelson/spot-lab/control-plane/admin.conf"
}

output "vpc_id" {
  description = "The cluster's VPC."
  value       = aws_vpc.main.id
}
