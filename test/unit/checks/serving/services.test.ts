import { deployment } from "../../../support/contents.js";
import { COMPANY, EXAMPLE, TALOS, WAVELENGTH } from "../../../support/project.js";
import { asKind, balancer, chart, service, testMistakes } from "../../../support/serving.js";

const EDGE = { "edges.front": { zone: "eu-north-1a", ports: [80, 443, "7000-7010/udp"] } };
const onEdge = (spec = {}, metadata = {}) => balancer({ loadBalancerClass: "keelson/front", ...spec }, metadata);
const withEdge = (objects, changes = {}) => ({ objects, changes: { ...EDGE, ...changes } });
const AWS = "service.beta.kubernetes.io/aws-load-balancer-";
const NO_POOLS = { "cilium.addressPools": undefined, "cilium.ingress": undefined };
const nginx = (values) => chart("ingress-nginx", { controller: values });

testMistakes("service/no-load-balancer", [
  [
    "kubeadm has no controller",
    EXAMPLE,
    [balancer()],
    /spec.type: .*nothing gives it an address.*by other means/,
    [service({ type: "NodePort" })],
    { objects: [balancer()], changes: chart("aws-load-balancer-controller", { hostNetwork: true }) },
    { objects: [balancer()], live: [{ ...balancer(), status: { loadBalancer: { ingress: [{ ip: "10.0.0.9" }] } } }] },
  ],
  [
    "an edge takes only its class",
    EXAMPLE,
    withEdge([balancer()]),
    /Set loadBalancerClass to keelson\/front/,
    withEdge([onEdge()]),
  ],
  [
    "a misspelt edge",
    EXAMPLE,
    withEdge([onEdge({ loadBalancerClass: "keelson/fornt" })]),
    /Did you mean keelson\/front\?$/,
    withEdge([onEdge()]),
  ],
  [
    "EKS beside an edge",
    WAVELENGTH,
    [balancer()],
    /Classic Load Balancer/,
    [balancer({}, { annotations: { [`${AWS}type`]: "nlb" } })],
  ],
  [
    "EKS without public subnets",
    COMPANY,
    [balancer()],
    /no public subnet/,
    [balancer({}, { annotations: { [`${AWS}internal`]: "true" } })],
  ],
  [
    "EKS without AWS's controller",
    WAVELENGTH,
    [balancer({}, { annotations: { [`${AWS}type`]: "external" } })],
    /not installed/,
    [balancer({ loadBalancerClass: "keelson/casablanca" })],
  ],
  ["Talos without a pool", TALOS, { objects: [balancer()], changes: NO_POOLS }, /cilium.addressPools/, [balancer()]],
  [
    "another controller's class",
    TALOS,
    [balancer({ loadBalancerClass: "metallb.io/l2" })],
    /Remove loadBalancerClass/,
    [balancer({ loadBalancerClass: "io.cilium/l2-announcer" })],
  ],
  [
    "a chart's values",
    EXAMPLE,
    { changes: chart("shop", { web: { service: { type: "LoadBalancer" } } }) },
    /charts.extra.values.web.service.type /,
    { changes: chart("shop", { web: { enabled: false, service: { type: "LoadBalancer" } } }) },
    { changes: chart("shop", { web: { service: { type: "LoadBalancer" } } }), rendered: { extra: [service()] } },
  ],
  [
    "a chart's default",
    EXAMPLE,
    { changes: chart("ingress-nginx") },
    /charts.extra.chart /,
    { changes: nginx({ service: { type: "NodePort" } }) },
    { changes: nginx({ hostNetwork: true }) },
    { changes: { ...EDGE, ...nginx({ service: { loadBalancerClass: "keelson/front" } }) } },
  ],
]);

testMistakes("service/edge-port", [
  [
    "the wrong protocol",
    EXAMPLE,
    withEdge([onEdge({ ports: [{ port: 7005 }] })]),
    /ports\[0\].port: .*7005\/TCP/,
    withEdge([onEdge({ ports: [{ port: 7005, protocol: "UDP" }] })]),
  ],
  [
    "two Services on a port",
    EXAMPLE,
    withEdge([onEdge(), onEdge({}, { name: "b" })]),
    /Service b .* and so does Service api/,
    withEdge([onEdge(), onEdge({ ports: [{ port: 443 }] }, { name: "b" })]),
  ],
  [
    "the port of Cilium's ingress",
    EXAMPLE,
    withEdge([onEdge()], { "cilium.ingress": { edge: "front" } }),
    /so does the Service of Cilium's/,
    withEdge([onEdge({ ports: [{ port: 7000, protocol: "UDP" }] })], { "cilium.ingress": { edge: "front" } }),
  ],
  [
    "no node port",
    EXAMPLE,
    withEdge([onEdge({ allocateLoadBalancerNodePorts: false })]),
    /no node port/,
    withEdge([onEdge({ allocateLoadBalancerNodePorts: false, ports: [{ port: 80, nodePort: 30080 }] })]),
  ],
  [
    "a chart's extra port",
    EXAMPLE,
    {
      changes: {
        ...EDGE,
        ...chart("ingress-nginx", {
          tcp: { 5432: "db/pg:5432" },
          controller: { service: { loadBalancerClass: "keelson/front" } },
        }),
      },
    },
    /charts.extra.values.*5432\/TCP/,
    { changes: { ...EDGE, ...nginx({ service: { loadBalancerClass: "keelson/front" } }) } },
  ],
]);

const cilium = (kind, spec, apiVersion = "cilium.io/v2alpha1") => ({
  apiVersion,
  kind,
  metadata: { name: "lan" },
  spec,
});
const pool = (block, spec = {}) => cilium("CiliumLoadBalancerIPPool", { blocks: [block], ...spec }, "cilium.io/v2");
const policy = (spec = {}) => cilium("CiliumL2AnnouncementPolicy", { loadBalancerIPs: true, ...spec });
const FREE = { cidr: "10.17.3.240/29" };
const byHand = (...objects) => ({
  objects,
  changes: { ...NO_POOLS, "cilium.values": { l2announcements: { enabled: true } } },
});
const asking = (name, annotations, port = 80) =>
  balancer({ ports: [{ port }] }, { name, annotations: { "lbipam.cilium.io/ips": "10.17.3.140", ...annotations } });
const SHARING = { "lbipam.cilium.io/sharing-key": "k" };

testMistakes("service/address", [
  [
    "loadBalancerIP",
    TALOS,
    [balancer({ loadBalancerIP: "10.17.3.231" })],
    /loadBalancerIP: .*from 10.17.3.130 to 10.17.3.230/,
    [balancer({ loadBalancerIP: "10.17.3.230" })],
    [pool(FREE), balancer({ loadBalancerIP: "10.17.3.241" })],
  ],
  [
    "the older annotation",
    TALOS,
    [balancer({}, { annotations: { "io.cilium/lb-ipam-ips": "10.17.3.131, 10.17.4.1" } })],
    /"10.17.4.1"/,
    [asking("a", {})],
  ],
  [
    "one address twice",
    TALOS,
    [asking("a", {}), asking("b", {}, 81)],
    /sharing-key/,
    [asking("a", SHARING), asking("b", SHARING, 81)],
  ],
  [
    "a shared address and port",
    TALOS,
    [asking("a", SHARING), asking("b", SHARING)],
    /both have 80\/TCP/,
    [asking("a", SHARING)],
  ],
  [
    "a full pool",
    TALOS,
    { objects: [balancer()], changes: { "cilium.addressPools.external.stop": "10.17.3.130" } },
    /1 address/,
    { objects: [balancer()], changes: { "cilium.addressPools.external.stop": "10.17.3.131" } },
  ],
  [
    "a pool's selector",
    TALOS,
    byHand(pool(FREE, { serviceSelector: { matchLabels: { lan: "a" } } }), policy(), balancer()),
    /no address pool/,
    byHand(
      pool(FREE, { serviceSelector: { matchLabels: { "io.kubernetes.service.namespace": "default" } } }),
      policy(),
      balancer(),
    ),
  ],
  [
    "a policy's selector",
    TALOS,
    byHand(pool(FREE), policy({ serviceSelector: { matchLabels: { lan: "a" } } }), balancer()),
    /no L2 announcement/,
    byHand(
      pool(FREE),
      policy({ serviceSelector: { matchLabels: { lan: "a" } } }),
      balancer({}, { labels: { lan: "a" } }),
    ),
  ],
  [
    "externalIPs",
    TALOS,
    [service({ externalIPs: ["10.17.3.140"] })],
    /externalIPs\[0\]/,
    [service({ externalIPs: ["10.17.3.140"] }), policy({ externalIPs: true })],
  ],
]);

const LOCAL = { externalTrafficPolicy: "Local" };
testMistakes("service/local-traffic-policy", [
  [
    "a Deployment",
    TALOS,
    [balancer(LOCAL), deployment({ replicas: 2 })],
    /spec.externalTrafficPolicy/,
    [balancer(LOCAL), asKind("DaemonSet", deployment())],
    [service({ ...LOCAL, type: "NodePort" }), deployment()],
    { objects: [balancer(LOCAL), deployment()], changes: { "pools.workers.count": 1 } },
  ],
  [
    "a chart",
    TALOS,
    { changes: nginx({ service: LOCAL }) },
    /values.controller.service.externalTrafficPolicy/,
    { changes: nginx({ kind: "DaemonSet", service: LOCAL }) },
  ],
]);

testMistakes("address-pool/unannounced", [
  [
    "no policy",
    TALOS,
    byHand(pool(FREE)),
    /Nothing announces/,
    byHand(pool(FREE), policy()),
    [pool(FREE)],
    {
      objects: [pool({ cidr: "192.0.2.0/24" })],
      changes: { ...NO_POOLS, "cilium.values": { bgpControlPlane: { enabled: true } } },
    },
  ],
  [
    "announcements are off",
    TALOS,
    { objects: [pool(FREE), policy()], changes: NO_POOLS },
    /announcements are off/,
    byHand(pool(FREE), policy()),
  ],
  [
    "no kind of address",
    TALOS,
    byHand(pool(FREE), policy({ loadBalancerIPs: false })),
    /loadBalancerIPs: true/,
    byHand(pool(FREE), policy()),
  ],
  [
    "no such interface",
    TALOS,
    byHand(pool(FREE), policy({ interfaces: ["^eth[0-9]+"] })),
    /spec.interfaces/,
    byHand(pool(FREE), policy({ interfaces: ["^enp.*"] })),
  ],
  [
    "no such node",
    TALOS,
    byHand(pool(FREE), policy({ nodeSelector: { matchLabels: { edge: "yes" } } })),
    /spec.nodeSelector/,
    byHand(pool(FREE), policy({ nodeSelector: { matchLabels: { "kubernetes.io/os": "linux" } } })),
  ],
  [
    "another network",
    TALOS,
    [pool({ start: "192.168.1.10", stop: "192.168.1.20" })],
    /not within network.nodes/,
    [pool(FREE)],
  ],
  [
    "the virtual IP",
    TALOS,
    [pool({ start: "10.17.3.5", stop: "10.17.3.9" })],
    /contains 10.17.3.9/,
    [pool({ start: "10.17.3.5", stop: "10.17.3.8" })],
  ],
  [
    "an overlap",
    TALOS,
    [pool({ cidr: "10.17.3.128/30" })],
    /overlaps the pool external/,
    [pool({ cidr: "10.17.3.128/31" })],
  ],
  [
    "a VPC",
    EXAMPLE,
    [pool({ cidr: "10.10.200.0/28" })],
    /use an edge/,
    [pool({ cidr: "10.10.200.0/28" }, { disabled: true })],
  ],
]);

const named = deployment({ container: { ports: [{ name: "http", containerPort: 8080 }] } });
testMistakes("service/no-endpoints", [
  [
    "another label",
    EXAMPLE,
    [service({ selector: { app: "apii" } }), named],
    /have app=api\./,
    [service(), named],
    [service({ selector: { app: "api", role: "primary" } }), named],
    [service({ selector: { app: "db" } }, { name: "db" }), named],
  ],
  [
    "another namespace",
    EXAMPLE,
    [service(), deployment({ namespace: "shop" })],
    /pods are in shop/,
    [service({}, { namespace: "shop" }), deployment({ namespace: "shop" })],
  ],
  [
    "a port's name",
    EXAMPLE,
    [service({ ports: [{ port: 80, targetPort: "web" }] }), named],
    /targetPort: .*http\/TCP/,
    [service({ ports: [{ port: 80, targetPort: "http" }] }), named],
  ],
]);

const ingress = (ingressClassName, { name = "api", port = { number: 80 }, annotations = undefined } = {}) => ({
  apiVersion: "networking.k8s.io/v1",
  kind: "Ingress",
  metadata: { name: "site", annotations },
  spec: {
    ingressClassName,
    rules: [{ http: { paths: [{ path: "/", pathType: "Prefix", backend: { service: { name, port } } }] } }],
  },
});
const gateway = {
  apiVersion: "gateway.networking.k8s.io/v1",
  kind: "Gateway",
  metadata: { name: "site" },
  spec: { gatewayClassName: "cilium" },
};
const NGINX_CLASS = {
  apiVersion: "networking.k8s.io/v1",
  kind: "IngressClass",
  metadata: { name: "own" },
  spec: { controller: "k8s.io/ingress-nginx" },
};
const ANNOTATED = { annotations: { "kubernetes.io/ingress.class": "traefik" } };

testMistakes("ingress/no-controller", [
  [
    "a class without its controller",
    TALOS,
    [NGINX_CLASS, ingress("own")],
    /"own"/,
    { objects: [NGINX_CLASS, ingress("own")], changes: chart("ingress-nginx") },
  ],
  [
    "a Gateway",
    TALOS,
    [gateway],
    /gatewayAPI.enabled/,
    { objects: [gateway], changes: { "cilium.values": { gatewayAPI: { enabled: true } } } },
  ],
  [
    "no controller",
    WAVELENGTH,
    [ingress("alb")],
    /loadBalancers: true/,
    {
      objects: [ingress("alb")],
      live: [{ apiVersion: "networking.k8s.io/v1", kind: "IngressClass", metadata: { name: "alb" } }],
    },
  ],
  [
    "no default",
    TALOS,
    { objects: [ingress(undefined)], changes: { "cilium.ingress.default": false } },
    /no class is the default/,
    [ingress(undefined)],
  ],
  [
    "the annotation",
    TALOS,
    [ingress(undefined, ANNOTATED)],
    /annotations.*"traefik"/,
    { objects: [ingress(undefined, ANNOTATED)], changes: chart("traefik") },
  ],
  [
    "a renamed class",
    TALOS,
    { objects: [ingress("nginx")], changes: nginx({ ingressClassResource: { name: "public" } }) },
    /cilium or public/,
    { objects: [ingress("nginx")], changes: chart("ingress-nginx") },
  ],
  [
    "a chart's values",
    TALOS,
    { changes: chart("shop", { ingress: { enabled: true, className: "nginx" } }) },
    /values.ingress.className/,
    { changes: chart("shop", { ingress: { enabled: true } }) },
    { changes: chart("shop", { ingress: { className: "nginx" } }) },
  ],
  [
    "no edge",
    EXAMPLE,
    { objects: [ingress("cilium")], changes: { "cilium.ingress": true } },
    /^warning cilium.ingress /,
    withEdge([ingress("cilium")], { "cilium.ingress": { edge: "front" } }),
  ],
]);

const backend = service({ ports: [{ name: "http", port: 80, targetPort: 8080 }] });
testMistakes("ingress/backend", [
  [
    "the container's port",
    TALOS,
    [ingress("cilium", { port: { number: 8080 } }), backend],
    /Use 80\./,
    [ingress("cilium"), backend],
  ],
  [
    "a port's name",
    TALOS,
    [ingress("cilium", { port: { name: "web" } }), backend],
    /port web/,
    [ingress("cilium", { port: { name: "http" } }), backend],
  ],
  [
    "another Service",
    TALOS,
    [ingress("cilium", { name: "web" }), backend],
    /service.name: /,
    [ingress("cilium", { name: "web" })],
  ],
]);
