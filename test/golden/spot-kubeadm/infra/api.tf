# Written by Keelson. Edit the cluster file instead.

resource "aws_lb" "api_internal" {
  name                             = "int-spot-lab"
  load_balancer_type               = "network"
  internal                         = true
  enable_cross_zone_load_balancing = true
  security_groups                  = [aws_security_group.api_internal.id]

  # Only the control plane's zones: losing a subnet replaces the balancer, whose name is in every certificate.
  subnets = [aws_subnet.private_eu_north_1a.id]

  tags = {
    "keelson/address" = "aws_lb.api_internal"
  }
}

resource "aws_lb_target_group" "api_internal" {
  name                 = "int-spot-lab"
  vpc_id               = aws_vpc.main.id
  protocol             = "TCP"
  port                 = 6443
  deregistration_delay = "30"

  # With this on, a control plane could not reach itself through the balancer.
  preserve_client_ip = "false"

  health_check {
    protocol            = "HTTPS"
    path                = "/readyz"
    interval            = 10
    healthy_threshold   = 2
    unhealthy_threshold = 2
  }

  tags = {
    "keelson/address" = "aws_lb_target_group.api_internal"
  }
}

resource "aws_lb_listener" "api_internal" {
  load_balancer_arn = aws_lb.api_internal.arn
  protocol          = "TCP"
  port              = 6443

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.api_internal.arn
  }

  tags = {
    "keelson/address" = "aws_lb_listener.api_internal"
  }
}

resource "aws_lb_target_group_attachment" "api_internal_1" {
  target_group_arn = aws_lb_target_group.api_internal.arn
  target_id        = aws_instance.control_plane_1.id
  port             = 6443
}

resource "aws_lb" "api_public" {
  name                             = "api-spot-lab"
  load_balancer_type               = "network"
  internal                         = false
  enable_cross_zone_load_balancing = true
  security_groups                  = [aws_security_group.api_public.id]

  # Only the control plane's zones: losing a subnet replaces the balancer, whose name is in every certificate.
  subnets = [aws_subnet.public_eu_north_1a.id]

  tags = {
    "keelson/address" = "aws_lb.api_public"
  }

  depends_on = [aws_internet_gateway.main]
}

resource "aws_lb_target_group" "api_public" {
  name                 = "api-spot-lab"
  vpc_id               = aws_vpc.main.id
  protocol             = "TCP"
  port                 = 6443
  deregistration_delay = "30"

  # With this on, a control plane could not reach itself through the balancer.
  preserve_client_ip = "false"

  health_check {
    protocol            = "HTTPS"
    path                = "/readyz"
    interval            = 10
    healthy_threshold   = 2
    unhealthy_threshold = 2
  }

  tags = {
    "keelson/address" = "aws_lb_target_group.api_public"
  }
}

resource "aws_lb_listener" "api_public" {
  load_balancer_arn = aws_lb.api_public.arn
  protocol          = "TCP"
  port              = 6443

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.api_public.arn
  }

  tags = {
    "keelson/address" = "aws_lb_listener.api_public"
  }
}

resource "aws_lb_target_group_attachment" "api_public_1" {
  target_group_arn = aws_lb_target_group.api_public.arn
  target_id        = aws_instance.control_plane_1.id
  port             = 6443
}

# Nodes read the API's names from here at boot.
resource "aws_ssm_parameter" "endpoint" {
  name = "/keelson/spot-lab/endpoint"
  type = "String"

  value = jsonencode({
    internal = aws_lb.api_internal.dns_name
    public   = aws_lb.api_public.dns_name
  })

  tags = {
    "keelson/address" = "aws_ssm_parameter.endpoint"
  }
}
