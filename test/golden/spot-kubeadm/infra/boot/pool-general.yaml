#cloud-config
# Written by Keelson. Edit the cluster file instead.
runcmd:
  - - /opt/keelson/boot.sh
write_files:
  - path: /etc/keelson/node.env
    content: |
      ROLE='worker'
      REGION='eu-north-1'
      SSM_URL='https://ssm.eu-north-1.amazonaws.com'
      ENDPOINT_PARAMETER='/keelson/spot-lab/endpoint'
      JOIN_PARAMETER='/keelson/spot-lab/join'
      KUBERNETES_VERSION='1.34.3'
      KUBELET_VERSION='1.34.3'
      RUNTIME='containerd'
      CRI_SOCKET='unix:///run/containerd/containerd.sock'
      GVISOR='false'
      BOOT_ANNOTATION='keelson/boot'
      BOOT_FAILED='keelson: FAILED'
  - path: /etc/keelson/kubeadm-join.yaml
    content: |
      apiVersion: kubeadm.k8s.io/v1beta4
      kind: JoinConfiguration
      discovery:
        bootstrapToken:
          apiServerEndpoint: "@INTERNAL_HOST@:6443"
          token: "@TOKEN@"
          caCertHashes:
            - "@CA_HASH@"
      nodeRegistration:
        name: "@INSTANCE_ID@"
        criSocket: unix:///run/containerd/containerd.sock
        taints: []
        kubeletExtraArgs:
          - name: cloud-provider
            value: external
          - name: node-ip
            value: "@NODE_IP@"
          - name: provider-id
            value: "aws:///@ZONE@/@INSTANCE_ID@"
          - name: node-labels
            value: keelson/capacity=spot,keelson/pool=general,workload=general
      timeouts:
        discovery: "15s"
  - path: /opt/keelson/boot.sh
    permissions: "0755"
    content: |
      #!/bin/bash
      # Turns a new machine into a node. It runs once.
      set -euo pipefail
      exec > >(tee -a /var/log/keelson-boot.log) 2>&1

      # shellcheck source=common.sh
      . /opt/keelson/common.sh
      # It has install_node, enter_cluster, find_node and report.
      # shellcheck source=/dev/null
      . "/opt/keelson/$ROLE.sh"

      on_exit() {
        local status=$?
        ((status != 0)) || return 0
        reason=${reason:-"$stage ended with status $status"}
        echo "$BOOT_FAILED: $reason"
        report "failed: $reason" || true
      }

      download_step() {
        local url checksum
        read -r checksum url <"$1"
        curl --fail --silent --show-error --location --globoff --max-time 120 --output "$2" "$url"
      }

      run_post_boot() {
        local step script checksum
        for step in /etc/keelson/post-boot/*; do
          [[ -e $step ]] || break
          script=${step%.url}
          stage="postBoot step $((10#${script##*/}))"
          if [[ $step == *.url ]]; then
            retry 300 "download $stage" download_step "$step" "$script"
            read -r checksum _ <"$step"
            sha256sum --check --status <<<"$checksum  $script" || give_up "the download of $stage has another checksum"
            chmod 700 "$script"
          fi
          log "running $stage"
          if cmp --silent --bytes 2 "$script" - <<<'#!'; then "$script"; else bash -e "$script"; fi </dev/null
        done
      }

      trap on_exit EXIT
      export HOME=/root

      stage="installing packages"
      install_node
      stage="joining the cluster"
      retry 120 "read the instance's identity" metadata instance-id >/dev/null
      # shellcheck disable=SC2034 # the role's script reads it
      INSTANCE_ID=$(metadata instance-id)
      enter_cluster
      # The kubelet makes the Node a moment after it has its credentials.
      retry 300 "find this machine's Node" find_node
      run_post_boot
      retry 300 "mark the node as booted" report "done"
      log "done"
  - path: /opt/keelson/common.sh
    content: |
      # shellcheck shell=bash
      # What every machine needs: retries, instance metadata and SSM.
      shopt -s inherit_errexit
      # shellcheck source=/dev/null
      . /etc/keelson/node.env

      log() { echo "keelson: $*" >&2; }

      give_up() {
        # shellcheck disable=SC2034 # boot.sh reports it on exit
        reason=$1
        exit 1
      }

      # retry SECONDS WHAT COMMAND...  Never call it in a condition: Bash would then ignore errors inside COMMAND.
      retry() {
        local deadline=$((SECONDS + $1)) what=$2 attempt status
        shift 2
        for ((attempt = 1; ; attempt++)); do
          set +e
          (
            set -e
            "$@"
          )
          status=$?
          set -e
          ((status != 0)) || return 0
          ((SECONDS < deadline)) || give_up "could not $what in $attempt attempts; the last ended with status $status"
          log "could not $what yet (attempt $attempt)"
          sleep $((attempt < 10 ? attempt : 10))
        done
      }

      has() { command -v "$1" >/dev/null; }

      # metadata PATH [TREE]
      # Secrets reach curl and jq through pipes, never as arguments, which every process can read.
      metadata() {
        local base=${AWS_EC2_METADATA_SERVICE_ENDPOINT:-http://169.254.169.254} token
        local curl=(curl --fail --silent --show-error --noproxy '*' --max-time 5)
        token=$("${curl[@]}" --request PUT --header 'X-aws-ec2-metadata-token-ttl-seconds: 60' "${base%/}/latest/api/token")
        "${curl[@]}" --header @- "${base%/}/latest/${2:-meta-data}/$1" <<<"X-aws-ec2-metadata-token: $token"
      }

      # signed SERVICE CURL_ARGUMENT...  Ubuntu has no AWS CLI, and curl can sign.
      signed() {
        local profile signing
        profile=$(metadata iam/security-credentials/)
        signing=$(metadata "iam/security-credentials/$profile" |
          jq -r '"user = \"\(.AccessKeyId):\(.SecretAccessKey)\"", "header = \"X-Amz-Security-Token: \(.Token)\""')
        curl --silent --show-error --max-time 30 --config <(echo "$signing") --aws-sigv4 "aws:amz:$REGION:$1" "${@:2}"
      }

      # call_aws SERVICE URL ACTION [CURL_ARGUMENT...] <REQUEST
      call_aws() {
        local answer
        if ! answer=$(signed "$1" --fail-with-body "${@:4}" --data-binary @- "${2%/}/"); then
          log "${1^^} $3 failed: $answer"
          return 1
        fi
        echo "$answer"
      }

      ssm() {
        call_aws ssm "${AWS_ENDPOINT_URL_SSM:-${AWS_ENDPOINT_URL:-$SSM_URL}}" "$1" \
          --header "X-Amz-Target: AmazonSSM.$1" --header 'Content-Type: application/x-amz-json-1.1'
      }

      get_parameter() {
        jq -n --arg name "$1" '{Name: $name, WithDecryption: true}' | ssm GetParameter | jq -ej .Parameter.Value
      }

      # put_parameter NAME [TYPE] <VALUE
      put_parameter() {
        jq -Rs --arg name "$1" --arg type "${2:-SecureString}" \
          '{Name: $name, Value: ., Type: $type, Overwrite: true, Tier: "Intelligent-Tiering"}' | ssm PutParameter >/dev/null
      }
  - path: /opt/keelson/apt.sh
    content: |
      # shellcheck shell=bash

      apt_install() {
        export DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l
        apt-get -q update
        apt-get -qy -o DPkg::Lock::Timeout=120 -o Dpkg::Options::=--force-confold \
          --no-install-recommends --allow-downgrades --allow-change-held-packages install "$@"
      }

      install_tools() {
        if ! has curl || ! has jq || ! has openssl; then apt_install ca-certificates curl jq openssl; fi
      }
  - path: /opt/keelson/install.sh
    content: |
      # shellcheck shell=bash
      # Installs the runtime and Kubernetes, unless the image has them.
      # shellcheck source=apt.sh
      . /opt/keelson/apt.sh

      # Otherwise gVisor misreads the kubelet's cgroup names, and its pods have no limits.
      RUNSC_SETTINGS=$'[runsc_config]\nsystemd-cgroup = "true"'

      # add_repository NAME KEY_URL SOURCE...
      add_repository() {
        curl --fail --silent --show-error --location --max-time 60 --create-dirs --output "/etc/apt/keyrings/$1.asc" "$2"
        chmod 755 /etc/apt/keyrings
        echo "deb [signed-by=/etc/apt/keyrings/$1.asc] ${*:3}" >"/etc/apt/sources.list.d/$1.list"
      }

      # kubeadm must match the cluster, even where the kubelet is older. Each minor has a repository of its own.
      install_kubernetes() {
        if has kubectl && [[ $(kubeadm version --output short 2>&1) == "v$KUBERNETES_VERSION" &&
          $(kubelet --version 2>&1) == "Kubernetes v$KUBELET_VERSION" ]]; then return; fi
        local series url
        for series in "${KUBERNETES_VERSION%.*}" "${KUBELET_VERSION%.*}"; do
          url=https://pkgs.k8s.io/core:/stable:/v$series/deb/
          add_repository "kubernetes-$series" "${url}Release.key" "$url" /
        done
        # Up to 1.31 kubeadm demands conntrack, and the last packages of that minor no longer bring it.
        apt_install conntrack "kubeadm=$KUBERNETES_VERSION-*" "kubectl=$KUBERNETES_VERSION-*" "kubelet=$KUBELET_VERSION-*"
        apt-mark hold kubeadm kubectl kubelet
      }

      install_gvisor() {
        if has runsc && has containerd-shim-runsc-v1; then return; fi
        add_repository gvisor https://gvisor.dev/archive.key https://storage.googleapis.com/gvisor/releases release main
        apt_install runsc
      }

      pause_image() {
        kubeadm config images list --kubernetes-version "$KUBERNETES_VERSION" | grep /pause:
      }

      install_containerd() {
        has containerd || apt_install containerd
        local config=/etc/containerd/config.toml plugin=io.containerd.grpc.v1.cri before pause
        before=$(cat "$config" 2>/dev/null || true)
        # An image that is set up for Kubernetes keeps its own settings.
        if ! grep -Eq '^\s*SystemdCgroup\s*=\s*true' <<<"$before"; then
          pause=$(pause_image)
          mkdir -p "${config%/*}"
          cat >"$config" <<END
      version = 2
      [plugins."$plugin"]
      sandbox_image = "$pause"
      # Cilium puts its plugin here, and Debian's containerd would look in /usr/lib/cni.
      [plugins."$plugin".cni]
      bin_dir = "/opt/cni/bin"
      [plugins."$plugin".containerd.runtimes.runc]
      runtime_type = "io.containerd.runc.v2"
      [plugins."$plugin".containerd.runtimes.runc.options]
      SystemdCgroup = true
      END
        fi
        if [[ $GVISOR == true ]] && ! grep -q 'runtimes\.runsc' "$config"; then
          grep -Eq '^\s*version\s*=\s*2' "$config" || plugin=io.containerd.cri.v1.runtime
          echo "$RUNSC_SETTINGS" >/etc/containerd/runsc.toml
          cat >>"$config" <<END

      [plugins."$plugin".containerd.runtimes.runsc]
      runtime_type = "io.containerd.runsc.v1"
      [plugins."$plugin".containerd.runtimes.runsc.options]
      TypeUrl = "io.containerd.runsc.v1.options"
      ConfigPath = "/etc/containerd/runsc.toml"
      END
        fi
        [[ $(<"$config") == "$before" ]] || systemctl restart containerd
        systemctl enable --now containerd
      }

      install_cri-o() {
        local url=https://download.opensuse.org/repositories/isv:/cri-o:/stable:/v${KUBELET_VERSION%.*}/deb/ runsc shim
        if ! has crio; then
          add_repository cri-o "${url}Release.key" "$url" /
          apt_install cri-o
        fi
        if [[ $GVISOR == true ]]; then
          runsc=$(command -v runsc)
          shim=$(command -v containerd-shim-runsc-v1)
          mkdir -p /etc/crio/crio.conf.d
          printf 'binary_name = "%s"\ngrouping = true\n%s\n' "$runsc" "$RUNSC_SETTINGS" >/etc/crio/runsc.toml
          cat >/etc/crio/crio.conf.d/50-gvisor.conf <<END
      [crio.runtime.runtimes.runsc]
      runtime_type = "vm"
      runtime_path = "$shim"
      runtime_root = "/run/runsc"
      runtime_config_path = "/etc/crio/runsc.toml"
      END
        fi
        systemctl enable crio
        systemctl restart crio
      }

      install_node() {
        printf '%s\n' overlay br_netfilter >/etc/modules-load.d/kubernetes.conf
        modprobe overlay
        modprobe br_netfilter
        echo 'net.ipv4.ip_forward = 1' >/etc/sysctl.d/90-kubernetes.conf
        sysctl --quiet --load /etc/sysctl.d/90-kubernetes.conf

        retry 600 "install curl and jq" install_tools
        retry 600 "install Kubernetes $KUBERNETES_VERSION" install_kubernetes
        if [[ $GVISOR == true ]]; then retry 600 "install gVisor" install_gvisor; fi
        retry 600 "install $RUNTIME" "install_$RUNTIME"
        systemctl enable kubelet
      }
  - path: /opt/keelson/kubeadm.sh
    content: |
      # shellcheck shell=bash
      # What control planes and workers have in common.
      # shellcheck source=install.sh
      . /opt/keelson/install.sh

      as_node() { kubectl --kubeconfig /etc/kubernetes/kubelet.conf --request-timeout 10s "$@"; }

      find_node() { as_node get node "$INSTANCE_ID" --output name; }

      report() {
        [[ -e /etc/kubernetes/kubelet.conf ]] && as_node annotate --overwrite node "$INSTANCE_ID" "$BOOT_ANNOTATION=$1"
      }

      # fill TEMPLATE OUTPUT NAME...  Replaces each @NAME@ with that variable.
      fill() {
        local text name
        text=$(<"$1")
        for name in "${@:3}"; do text=${text//"@$name@"/"${!name}"}; done
        (umask 077 && mkdir -p "${2%/*}" && echo "$text" >"$2")
      }

      # configure_kubeadm init|join [NAME...]  Adds what only the running machine can know.
      # shellcheck disable=SC2034 # fill reads the variables by name
      configure_kubeadm() {
        local endpoint ZONE NODE_IP INTERNAL_HOST PUBLIC_HOST
        ZONE=$(metadata placement/availability-zone)
        NODE_IP=$(metadata local-ipv4)
        endpoint=$(get_parameter "$ENDPOINT_PARAMETER")
        INTERNAL_HOST=$(jq -er .internal <<<"$endpoint")
        PUBLIC_HOST=$(jq -r .public <<<"$endpoint")
        fill "/etc/keelson/kubeadm-$1.yaml" /run/keelson/kubeadm.yaml \
          INSTANCE_ID ZONE NODE_IP INTERNAL_HOST PUBLIC_HOST "${@:2}"
      }

      # kubeadm refuses to run over what a failed attempt left.
      undo_last_attempt() {
        if [[ -e /run/keelson/attempted ]]; then kubeadm reset --force --cri-socket "$CRI_SOCKET"; fi
        rm -f /run/keelson/attempted
      }

      run_kubeadm() {
        touch /run/keelson/attempted
        kubeadm "$@" --config /run/keelson/kubeadm.yaml
        rm /run/keelson/kubeadm.yaml
      }

      # Each attempt reads the token anew: the control plane keeps replacing it.
      # shellcheck disable=SC2034 # fill reads the variables by name
      join() {
        local ticket TOKEN CA_HASH
        ticket=$(get_parameter "$JOIN_PARAMETER")
        TOKEN=$(jq -er .token <<<"$ticket")
        CA_HASH=$(jq -er .caHash <<<"$ticket")
        configure_kubeadm join TOKEN CA_HASH
        run_kubeadm join
      }
  - path: /opt/keelson/worker.sh
    content: |
      # shellcheck shell=bash
      # shellcheck source=kubeadm.sh
      . /opt/keelson/kubeadm.sh

      join_as_worker() {
        undo_last_attempt
        join
      }

      enter_cluster() {
        retry 1800 "join the cluster" join_as_worker
      }
