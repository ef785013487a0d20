import { LAB_ADDRESS, METADATA_PORT } from "../../nodes/program/settings.js";
import { AWS_PORT } from "./settings.js";

/** An edge machine's environment. Paths are relative to its disk. */
export const ENVIRONMENT = {
  EDGE_CONFIGURATION: "edge.json",
  EDGE_STATE: "state",
  PROXY_PROGRAM: "haproxy",
  PROXY_CONFIG: "haproxy.cfg",
  VRRP_CONFIG: "keepalived.conf",
  AWS_ENDPOINT_URL: `http://${LAB_ADDRESS}:${AWS_PORT}`,
  AWS_EC2_METADATA_SERVICE_ENDPOINT: `http://${LAB_ADDRESS}:${METADATA_PORT}`,
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
};
