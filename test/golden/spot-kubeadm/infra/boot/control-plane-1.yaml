#cloud-config
# Written by Keelson. Edit the cluster file instead.
runcmd:
  - - /opt/keelson/boot.sh
write_files:
  - path: /etc/keelson/node.env
    content: |
      ROLE='control-plane'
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
      MEMBER='1'
      API_PORT='6443'
      EC2_URL='https://ec2.eu-north-1.amazonaws.com'
      KEY_FOLDER='/keelson/spot-lab/control-plane/pki'
      SHARED_KEYS='ca.crt ca.key sa.pub sa.key front-proxy-ca.crt front-proxy-ca.key etcd/ca.crt etcd/ca.key encryption.yaml'
      ADMIN_PARAMETER='/keelson/spot-lab/control-plane/admin.conf'
      FOUNDER_PARAMETER='/keelson/spot-lab/control-plane/founder'
      NOT_FOUNDED='none'
      RESTORE_PARAMETER='/keelson/spot-lab/control-plane/restore'
      S3_URL='https://s3.eu-north-1.amazonaws.com'
      BUCKET_START='keelson-backups-spot-lab-'
      BUCKET_END='-eu-north-1'
      BACKUP_SETTINGS='settings.json'
      BACKUP_KEY='etcd.age'
      EXPIRY_ANNOTATION='keelson/certificates-end'
      EDGE_LABEL='keelson/edge'
      EDGE_TOKEN_FOLDER='/keelson/spot-lab/edges'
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
        taints:
          - key: node-role.kubernetes.io/control-plane
            effect: NoSchedule
        kubeletExtraArgs:
          - name: cloud-provider
            value: external
          - name: node-ip
            value: "@NODE_IP@"
          - name: provider-id
            value: "aws:///@ZONE@/@INSTANCE_ID@"
      controlPlane:
        localAPIEndpoint:
          advertiseAddress: "@NODE_IP@"
          bindPort: 6443
      timeouts:
        discovery: "15s"
  - path: /etc/keelson/kubeadm-init.yaml
    content: |
      apiVersion: kubeadm.k8s.io/v1beta4
      kind: InitConfiguration
      bootstrapTokens:
        - ttl: "15m0s"
      localAPIEndpoint:
        advertiseAddress: "@NODE_IP@"
        bindPort: 6443
      nodeRegistration:
        name: "@INSTANCE_ID@"
        criSocket: unix:///run/containerd/containerd.sock
        taints:
          - key: node-role.kubernetes.io/control-plane
            effect: NoSchedule
        kubeletExtraArgs:
          - name: cloud-provider
            value: external
          - name: node-ip
            value: "@NODE_IP@"
          - name: provider-id
            value: "aws:///@ZONE@/@INSTANCE_ID@"
      skipPhases:
        - addon/kube-proxy
      timeouts:
        kubernetesAPICall: "5m0s"
      ---
      apiVersion: kubeadm.k8s.io/v1beta4
      kind: ClusterConfiguration
      clusterName: spot-lab
      kubernetesVersion: v1.34.3
      controlPlaneEndpoint: "@INTERNAL_HOST@:6443"
      networking:
        podSubnet: "10.244.0.0/16"
        serviceSubnet: "10.96.0.0/16"
      proxy:
        disabled: true
      apiServer:
        certSANs:
          - "@INTERNAL_HOST@"
          - "@PUBLIC_HOST@"
        extraArgs:
          - name: encryption-provider-config
            value: /etc/kubernetes/pki/encryption.yaml
      controllerManager:
        extraArgs:
          - name: cloud-provider
            value: external
      ---
      apiVersion: kubelet.config.k8s.io/v1beta1
      kind: KubeletConfiguration
      cgroupDriver: systemd
  - path: /etc/keelson/encryption.yaml
    content: |
      apiVersion: apiserver.config.k8s.io/v1
      kind: EncryptionConfiguration
      resources:
        - resources:
            - secrets
          providers:
            - secretbox:
                keys:
                  - name: key1
                    secret: "@ENCRYPTION_KEY@"
  - path: /etc/keelson/runtime-classes.yaml
    content: |
      apiVersion: node.k8s.io/v1
      kind: RuntimeClass
      metadata:
        name: gvisor
      handler: runsc
      scheduling:
        nodeSelector:
          keelson/gvisor: "true"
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
  - path: /opt/keelson/control-plane.sh
    content: |
      # shellcheck shell=bash
      # shellcheck source=kubeadm.sh
      . /opt/keelson/kubeadm.sh
      # shellcheck source=restore.sh
      . /opt/keelson/restore.sh

      # Only the first machine ever founds, and only once: its replacement must join, or fail.
      choose_way_in() {
        local founder host way=join_as_control_plane
        founder=$(get_parameter "$FOUNDER_PARAMETER")
        host=$(get_parameter "$ENDPOINT_PARAMETER" | jq -er .internal)
        # The API is asked too, in case the parameter was deleted and made again. Nothing is sent or trusted.
        if [[ $MEMBER == 1 && $founder == "$NOT_FOUNDED" ]] &&
          ! curl --silent --insecure --max-time 3 --output /dev/null "https://$host:$API_PORT/livez"; then way=found; fi
        [[ $founder == "$NOT_FOUNDED" ]] || log "$founder founded this cluster; joining it needs a live control plane"
        echo "$way"
      }

      # Only SSM's word that there is no order counts as none, or a passing fault would give an empty cluster.
      restore_order() {
        get_parameter "$RESTORE_PARAMETER" 2>/run/keelson/complaint && return
        grep -q ParameterNotFound /run/keelson/complaint || { cat /run/keelson/complaint >&2 && return 1; }
        echo "$NOT_FOUNDED"
      }

      found() {
        undo_last_attempt
        local ENCRYPTION_KEY order
        order=$(restore_order)
        configure_kubeadm init
        if [[ $order != "$NOT_FOUNDED" ]]; then
          restore_etcd <<<"$order"
          touch /run/keelson/restored
          run_kubeadm init --skip-token-print --ignore-preflight-errors DirAvailable--var-lib-etcd
          return
        fi
        # shellcheck disable=SC2034 # fill reads it by name
        ENCRYPTION_KEY=$(openssl rand -base64 32)
        fill /etc/keelson/encryption.yaml "$PKI/encryption.yaml" ENCRYPTION_KEY
        run_kubeadm init --skip-token-print
      }

      share_keys() {
        local file
        kubectl --kubeconfig /etc/kubernetes/admin.conf apply --filename /etc/keelson/runtime-classes.yaml
        for file in $SHARED_KEYS; do put_parameter "$KEY_FOLDER/$file" <"$PKI/$file"; done
        printf %s "$INSTANCE_ID" | put_parameter "$FOUNDER_PARAMETER" String
        [[ -e /run/keelson/restored ]] || return 0
        kubectl --kubeconfig /etc/kubernetes/admin.conf delete nodes --wait=false \
          --selector node-role.kubernetes.io/control-plane --field-selector "metadata.name!=$INSTANCE_ID"
        printf %s "$NOT_FOUNDED" | put_parameter "$RESTORE_PARAMETER"
      }

      fetch_secret() {
        (umask 077 && mkdir -p "${2%/*}" && get_parameter "$1" >"$2")
      }

      join_as_control_plane() {
        undo_last_attempt
        local file nodes members
        # A kubeconfig that works also proves that the keys beside it are those of the running cluster.
        fetch_secret "$ADMIN_PARAMETER" /run/keelson/admin.conf
        nodes=$(kubectl --kubeconfig /run/keelson/admin.conf --request-timeout 10s \
          get nodes --selector node-role.kubernetes.io/control-plane --output name)
        # shellcheck disable=SC2086 # one argument for each
        KUBECONFIG=/run/keelson/admin.conf /opt/keelson/forget-lost.sh $nodes || log "could not look for lost members of etcd"
        rm /run/keelson/admin.conf
        members=$(wc -w <<<"$nodes")
        if ((members < MEMBER - 1)); then
          log "etcd takes one new member at a time, and $members of the $((MEMBER - 1)) before this one have joined"
          return 1
        fi
        for file in $SHARED_KEYS; do fetch_secret "$KEY_FOLDER/$file" "$PKI/$file"; done
        join
      }

      enter_cluster() {
        mkdir -p /run/keelson
        retry 1200 "read the cluster's parameters" choose_way_in >/run/keelson/way
        if [[ $(tail -n 1 /run/keelson/way) == found ]]; then
          retry 1200 "found the cluster" found
          retry 600 "store the cluster's keys" share_keys
        else
          retry 1800 "join the control plane" join_as_control_plane
        fi
        retry 600 "publish a join token" /opt/keelson/publish.sh
        systemctl daemon-reload
        systemctl enable --now keelson-{publish,maintain}.timer
      }
  - path: /opt/keelson/forget-lost.sh
    permissions: "0755"
    content: |
      #!/bin/bash
      # Takes the members whose machines EC2 has ended out of etcd: kubeadm joins no cluster that has one. A machine that is
      # stopped or merely silent still has its data, and stays. Its arguments are the control plane's nodes.
      set -euo pipefail
      # shellcheck source=common.sh
      . /opt/keelson/common.sh

      etcdctl_on() {
        local pki=/etc/kubernetes/pki/etcd
        timeout 20 kubectl --namespace kube-system exec "etcd-$1" --container etcd -- etcdctl \
          --endpoints https://127.0.0.1:2379 --cacert $pki/ca.crt --cert $pki/healthcheck-client.crt \
          --key $pki/healthcheck-client.key "${@:2}" </dev/null
      }

      # living FILTER VALUE OWN_VALUE  Prints the ids of the instances that have either value and have not ended.
      living() {
        local state count=0 query="Action=DescribeInstances&Version=2016-11-15&Filter.1.Name=$1"
        query+="&Filter.1.Value.1=$2&Filter.1.Value.2=$3&Filter.2.Name=instance-state-name"
        for state in pending running stopping stopped; do query+="&Filter.2.Value.$((++count))=$state"; done
        printf %s "$query" | call_aws ec2 "${AWS_ENDPOINT_URL_EC2:-${AWS_ENDPOINT_URL:-$EC2_URL}}" DescribeInstances \
          --header 'Content-Type: application/x-www-form-urlencoded' |
          grep -oP '(?<=<instanceId>)[^<]+' | sort -u
      }

      for node; do
        if members=$(etcdctl_on "${node#*/}" member list); then break; fi
      done
      [[ -n ${members:-} ]]

      own_id=$(metadata instance-id)
      own_address=$(metadata local-ipv4)
      while IFS=, read -r id _ name peer _; do
        name=${name// /}
        address=${peer#*//}
        case $name in
        i-*) found=$(living instance-id "$name" "$own_id") ;;
        # One that never started has no name yet.
        "") found=$(living private-ip-address "${address%:*}" "$own_address") ;;
        *) continue ;;
        esac
        # This machine is asked for too, so that an empty answer is not taken for an end.
        [[ $found == "$own_id" && $name != "$own_id" ]] || continue
        log "the machine of etcd's member ${name:-$id} has ended; taking it out"
        etcdctl_on "${node#*/}" member remove "$id"
        if [[ -n $name ]]; then kubectl --request-timeout 10s delete node "$name" --ignore-not-found --wait=false; fi
      done <<<"$members"
  - path: /opt/keelson/publish.sh
    permissions: "0755"
    content: |
      #!/bin/bash
      # Keeps a working join token and admin kubeconfig in SSM. Every control plane runs it on a timer.
      set -euo pipefail
      # shellcheck source=common.sh
      . /opt/keelson/common.sh

      export KUBECONFIG=/etc/kubernetes/admin.conf
      # The id of the last token, which is its public half.
      PUBLISHED=/run/keelson/published

      # A token lasts two hours and is replaced after half of one, or at once if it was deleted. Looking costs no call to AWS.
      if [[ -s $PUBLISHED ]]; then
        end=$(kubectl --request-timeout 10s --namespace kube-system get secret "bootstrap-token-$(<"$PUBLISHED")" \
          --ignore-not-found --output 'jsonpath={.data.expiration}' | openssl base64 -d -A)
        if [[ -n $end ]] && (($(date --date "$end" +%s) - EPOCHSECONDS > 90 * 60)); then exit; fi
      fi

      put_parameter "$ADMIN_PARAMETER" <"$KUBECONFIG"
      token=$(kubeadm token create --kubeconfig "$KUBECONFIG" --ttl 2h --description keelson)
      hash=$(openssl x509 -in /etc/kubernetes/pki/ca.crt -noout -pubkey | openssl pkey -pubin -outform der | sha256sum)
      jq -Rc --arg hash "sha256:${hash%% *}" '{token: ., caHash: $hash}' <<<"$token" | put_parameter "$JOIN_PARAMETER"
      mkdir -p "${PUBLISHED%/*}"
      echo "${token%%.*}" >"$PUBLISHED"
  - path: /opt/keelson/publish-edges.sh
    permissions: "0755"
    content: |
      #!/bin/bash
      # Keeps a token in SSM for the ServiceAccount of each edge. A token lasts a day, and is replaced after an hour.
      set -euo pipefail
      # shellcheck source=common.sh
      . /opt/keelson/common.sh

      kubectl=(kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 10s --namespace kube-system)
      accounts=$("${kubectl[@]}" get serviceaccounts --selector "$EDGE_LABEL" --output json |
        jq -r --arg key "$EDGE_LABEL" '.items[].metadata | "\(.uid) \(.name) \(.labels[$key])"')

      while read -r uid account edge; do
        stamp=/run/keelson/token-$uid
        [[ -n $uid ]] || continue
        if [[ -s $stamp ]] && ((EPOCHSECONDS - $(<"$stamp") < 3600)); then continue; fi
        token=$("${kubectl[@]}" create token "$account" --duration 24h </dev/null)
        printf %s "$token" | put_parameter "$EDGE_TOKEN_FOLDER/$edge"
        echo "$EPOCHSECONDS" >"$stamp"
      done <<<"$accounts"
  - path: /opt/keelson/backups.sh
    content: |
      # shellcheck shell=bash
      # What taking a backup and restoring one have in common. A backup is encrypted with age. Its first line is JSON with
      # the cluster's keys, and the rest is etcd's snapshot.
      # shellcheck source=apt.sh
      . /opt/keelson/apt.sh

      PKI=/etc/kubernetes/pki
      SCRATCH=/var/lib/keelson/backup

      # in_bucket KEY [CURL_ARGUMENT...]
      in_bucket() {
        local account
        account=$(metadata instance-identity/document dynamic | jq -er .accountId)
        signed s3 --fail --max-time 900 --header 'x-amz-content-sha256: UNSIGNED-PAYLOAD' \
          --header "x-amz-expected-bucket-owner: $account" "${@:2}" \
          "${AWS_ENDPOINT_URL_S3:-${AWS_ENDPOINT_URL:-$S3_URL}}/$BUCKET_START$account$BUCKET_END/$1"
      }

      new_scratch() {
        has age || apt_install age
        rm -rf "$SCRATCH"
        install -d -m 700 "$SCRATCH"
      }

      # from_image IMAGE COMMAND...  etcd's own programs, which need no running API.
      from_image() {
        ctr --namespace k8s.io run --rm --net-host --mount "type=bind,src=$SCRATCH,dst=/scratch,options=rbind:rw" \
          --mount "type=bind,src=$PKI/etcd,dst=/pki,options=rbind:ro" "$1" "keelson-$EPOCHSECONDS-$RANDOM" "${@:2}" </dev/null
      }
  - path: /opt/keelson/backup.sh
    permissions: "0755"
    content: |
      #!/bin/bash
      # Stores a backup as a new version of one object, and prints that version. With `if-due`, only when the schedule says so.
      set -euo pipefail
      # shellcheck source=common.sh
      . /opt/keelson/common.sh
      # shellcheck source=backups.sh
      . /opt/keelson/backups.sh

      header() { sed -n "s/^$1: *//Ip" | tr -d '\r'; }

      exec 9>/run/keelson-backup.lock
      flock 9
      settings=$(in_bucket "$BACKUP_SETTINGS")
      recipient=$(jq -er .recipient <<<"$settings")
      if [[ ${1:-} == if-due ]]; then
        every=$(jq -er .everySeconds <<<"$settings")
        last=$(in_bucket "$BACKUP_KEY" --head 2>/dev/null | header last-modified) || last=@0
        ((every > 0 && EPOCHSECONDS - $(date --date "$last" +%s) >= every)) || exit 0
      fi

      new_scratch
      trap 'rm -rf "$SCRATCH"' EXIT
      from_image "$(sed -n 's/^ *image: //p' /etc/kubernetes/manifests/etcd.yaml | head -n 1)" etcdctl \
        --endpoints https://127.0.0.1:2379 --cacert /pki/ca.crt --cert /pki/healthcheck-client.crt \
        --key /pki/healthcheck-client.key snapshot save /scratch/snapshot.db
      {
        for file in $SHARED_KEYS; do jq -Rs --arg name "$file" '{($name): .}' <"$PKI/$file"; done |
          jq -sc --argjson settings "$settings" --arg version "$KUBERNETES_VERSION" \
            '$settings.cluster + {format: 1, kubernetes: $version, takenAt: (now | todate), keys: add}'
        cat "$SCRATCH/snapshot.db"
      } | age --recipient "$recipient" --output "$SCRATCH/backup.age"
      in_bucket "$BACKUP_KEY" --upload-file "$SCRATCH/backup.age" --header "x-amz-meta-recipient: $recipient" \
        --dump-header - --output /dev/null | header x-amz-version-id
  - path: /opt/keelson/restore.sh
    content: |
      # shellcheck shell=bash
      # shellcheck source=backups.sh
      . /opt/keelson/backups.sh

      # restore_etcd <ORDER  Puts a backup's keys and data where `kubeadm init` takes them up.
      restore_etcd() {
        local order file image peer options
        order=$(cat)
        new_scratch
        in_bucket "$(jq -er .object <<<"$order")" |
          age --decrypt --identity <(jq -er .identity <<<"$order") --output "$SCRATCH/backup"
        for file in $SHARED_KEYS; do
          head -n 1 "$SCRATCH/backup" | jq -ej --arg name "$file" '.keys[$name]' | install -D -m 600 /dev/stdin "$PKI/$file"
        done
        tail -n +2 "$SCRATCH/backup" >"$SCRATCH/snapshot.db"

        kubeadm config images pull --config /run/keelson/kubeadm.yaml
        image=$(kubeadm config images list --config /run/keelson/kubeadm.yaml | grep /etcd:)
        peer=https://$(metadata local-ipv4):2380
        # With a revision that went back, the workers' caches would take the restored objects for old news.
        options=(snapshot restore /scratch/snapshot.db --data-dir /scratch/etcd --name "$INSTANCE_ID"
          --initial-cluster "$INSTANCE_ID=$peer" --initial-advertise-peer-urls "$peer" --bump-revision 1000000000 --mark-compacted)
        # Older images have no etcdutl, and newer ones an etcdctl that cannot restore.
        from_image "$image" etcdutl "${options[@]}" || from_image "$image" etcdctl "${options[@]}"
        rm -rf /var/lib/etcd/member
        install -d -m 700 /var/lib/etcd
        mv "$SCRATCH/etcd/member" /var/lib/etcd/
        rm -rf "$SCRATCH"
      }
  - path: /opt/keelson/renew.sh
    permissions: "0755"
    content: |
      #!/bin/bash
      # Renews kubeadm's one-year certificates when they have 120 days left, or as many as the argument says. Each member
      # does so a week after the one before it.
      set -euo pipefail
      # shellcheck source=common.sh
      . /opt/keelson/common.sh

      CERTIFICATE=/etc/kubernetes/pki/apiserver-kubelet-client.crt
      UNFINISHED=/var/lib/keelson/renewing

      if [[ -e $UNFINISHED ]] || ! openssl x509 -in "$CERTIFICATE" -noout -checkend $(((${1:-127} - 7 * MEMBER) * 86400)) >/dev/null; then
        install -D /dev/null "$UNFINISHED"
        kubeadm certs renew all
        # The kubelet starts them again. etcd reads its certificates anew at each connection.
        pkill --full '^kube-(apiserver|controller-manager|scheduler) .*/etc/kubernetes/' || true
        rm -f "$UNFINISHED" /run/keelson/published
        log "renewed the certificates"
      fi

      end=$(openssl x509 -in "$CERTIFICATE" -noout -enddate)
      node=$(metadata instance-id)
      retry 120 "tell the cluster when the certificates end" kubectl --kubeconfig /etc/kubernetes/kubelet.conf \
        --request-timeout 10s annotate --overwrite node "$node" "$EXPIRY_ANNOTATION=${end#*=}" >/dev/null
  - path: /etc/systemd/system/keelson-maintain.service
    content: |
      [Unit]
      Description=Renew certificates and take a backup, when those are due

      [Service]
      Type=oneshot
      ExecStart=-/opt/keelson/renew.sh
      ExecStart=/opt/keelson/backup.sh if-due
      Environment=HOME=/root
      TimeoutStartSec=30min
      SyslogLevel=notice
      LogLevelMax=notice
  - path: /etc/systemd/system/keelson-maintain.timer
    content: |
      [Timer]
      OnActiveSec=5min
      OnUnitInactiveSec=5min
      RandomizedDelaySec=2min

      [Install]
      WantedBy=timers.target
  - path: /etc/systemd/system/keelson-publish.service
    content: |
      [Unit]
      Description=Keep working tokens in SSM

      [Service]
      Type=oneshot
      ExecStart=/opt/keelson/publish.sh
      ExecStart=/opt/keelson/publish-edges.sh
      Environment=HOME=/root
      TimeoutStartSec=5min
      # Its own output is logged, and not each start.
      SyslogLevel=notice
      LogLevelMax=notice
  - path: /etc/systemd/system/keelson-publish.timer
    content: |
      [Unit]
      Description=Keep a working join token in SSM

      [Timer]
      OnActiveSec=30s
      OnUnitInactiveSec=30s
      AccuracySec=1s

      [Install]
      WantedBy=timers.target
