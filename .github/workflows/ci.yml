name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      # The runner is a virtual machine of this job's own, so the labs may have what they need of its kernel.
      - run: sudo sysctl -w fs.inotify.max_user_instances=1024 kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
