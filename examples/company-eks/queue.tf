# A queue that lives and ends with the cluster, and the right to use it for the pods of eks.podRoles.orders.
resource "aws_sqs_queue" "orders" {
  name = "shop-orders"
}

resource "aws_iam_role_policy" "orders_queue" {
  name = "queue"
  role = local.role_names["pod-orders"]
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = ["sqs:DeleteMessage", "sqs:ReceiveMessage", "sqs:SendMessage"]
      Resource = aws_sqs_queue.orders.arn
    }]
  })
}

output "orders_queue_url" {
  value = aws_sqs_queue.orders.url
}
