#!/bin/sh
# Wraps an API server in which MutatingAdmissionPolicy is beta, when it stands in for one that has the feature by default.
exec /bin/kube-apiserver --feature-gates=MutatingAdmissionPolicy=true \
  --runtime-config=admissionregistration.k8s.io/v1beta1=true "$@"
