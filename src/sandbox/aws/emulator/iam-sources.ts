import callers from "./keelson_moto/callers.py?raw";
import calls from "./keelson_moto/calls.py?raw";
import init from "./keelson_moto/iam/__init__.py?raw";
import actions from "./keelson_moto/iam/actions.generated.txt?raw";
import boundaries from "./keelson_moto/iam/boundaries.py?raw";
import catalog from "./keelson_moto/iam/catalog.py?raw";
import conditions from "./keelson_moto/iam/conditions.py?raw";
import endpoints from "./keelson_moto/iam/endpoints.py?raw";
import errors from "./keelson_moto/iam/errors.py?raw";
import evaluation from "./keelson_moto/iam/evaluation.py?raw";
import gate from "./keelson_moto/iam/gate.py?raw";
import hearing from "./keelson_moto/iam/hearing.py?raw";
import identityTokens from "./keelson_moto/iam/identity_tokens.py?raw";
import journal from "./keelson_moto/iam/journal.py?raw";
import policies from "./keelson_moto/iam/policies.py?raw";
import principals from "./keelson_moto/iam/principals.py?raw";
import profiles from "./keelson_moto/iam/profiles.py?raw";
import publicAccess from "./keelson_moto/iam/public_access.py?raw";
import requirements from "./keelson_moto/iam/requirements.py?raw";
import services from "./keelson_moto/iam/services/__init__.py?raw";
import autoscaling from "./keelson_moto/iam/services/autoscaling.py?raw";
import ec2 from "./keelson_moto/iam/services/ec2.py?raw";
import ec2Resources from "./keelson_moto/iam/services/ec2_resources.py?raw";
import eks from "./keelson_moto/iam/services/eks.py?raw";
import elb from "./keelson_moto/iam/services/elb.py?raw";
import iam from "./keelson_moto/iam/services/iam.py?raw";
import kms from "./keelson_moto/iam/services/kms.py?raw";
import launches from "./keelson_moto/iam/services/launches.py?raw";
import logs from "./keelson_moto/iam/services/logs.py?raw";
import others from "./keelson_moto/iam/services/others.py?raw";
import roles from "./keelson_moto/iam/services/roles.py?raw";
import route53 from "./keelson_moto/iam/services/route53.py?raw";
import s3 from "./keelson_moto/iam/services/s3.py?raw";
import spotFleets from "./keelson_moto/iam/services/spot_fleets.py?raw";
import ssm from "./keelson_moto/iam/services/ssm.py?raw";
import sts from "./keelson_moto/iam/services/sts.py?raw";
import sessions from "./keelson_moto/iam/sessions.py?raw";
import statements from "./keelson_moto/iam/statements.py?raw";
import tags from "./keelson_moto/iam/tags.py?raw";
import webIdentity from "./keelson_moto/iam/web_identity.py?raw";

/** The emulator's modules that identify and authorize callers, by path. */
export const IAM_MODULES = {
  "callers.py": callers,
  "calls.py": calls,
  "iam/__init__.py": init,
  "iam/actions.generated.txt": actions,
  "iam/boundaries.py": boundaries,
  "iam/catalog.py": catalog,
  "iam/conditions.py": conditions,
  "iam/endpoints.py": endpoints,
  "iam/errors.py": errors,
  "iam/evaluation.py": evaluation,
  "iam/gate.py": gate,
  "iam/hearing.py": hearing,
  "iam/identity_tokens.py": identityTokens,
  "iam/journal.py": journal,
  "iam/policies.py": policies,
  "iam/principals.py": principals,
  "iam/profiles.py": profiles,
  "iam/public_access.py": publicAccess,
  "iam/requirements.py": requirements,
  "iam/services/__init__.py": services,
  "iam/services/autoscaling.py": autoscaling,
  "iam/services/ec2.py": ec2,
  "iam/services/ec2_resources.py": ec2Resources,
  "iam/services/eks.py": eks,
  "iam/services/elb.py": elb,
  "iam/services/iam.py": iam,
  "iam/services/kms.py": kms,
  "iam/services/launches.py": launches,
  "iam/services/logs.py": logs,
  "iam/services/others.py": others,
  "iam/services/roles.py": roles,
  "iam/services/route53.py": route53,
  "iam/services/s3.py": s3,
  "iam/services/spot_fleets.py": spotFleets,
  "iam/services/ssm.py": ssm,
  "iam/services/sts.py": sts,
  "iam/sessions.py": sessions,
  "iam/statements.py": statements,
  "iam/tags.py": tags,
  "iam/web_identity.py": webIdentity,
};
