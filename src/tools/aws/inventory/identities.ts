import * as iam from "@aws-sdk/client-iam";
import { identifier } from "../../../format/hcl/syntax.js";
import { clientFor, collect, unless } from "../client.js";
import { derive, type InventoryItem, type Search } from "./item.js";

/** IAM can still list an entity after it has been deleted. */
const ask = <T>(request: Promise<T>): Promise<T | undefined> => unless(request, "NoSuchEntityException");

export async function findIdentities(search: Search): Promise<InventoryItem[]> {
  const client = clientFor(iam.IAMClient, search.access);
  const query = { PathPrefix: search.names.iamPath };
  const roles = await collect(iam.paginateListRoles({ client }, { ...query }), (page) => page.Roles);
  const profiles = await collect(iam.paginateListInstanceProfiles({ client }, query), (page) => page.InstanceProfiles);
  const found: InventoryItem[] = [];
  for (const { RoleName } of roles) {
    const [tags, policy, attached] = await Promise.all([
      ask(client.send(new iam.ListRoleTagsCommand({ RoleName }))),
      ask(client.send(new iam.GetRolePolicyCommand({ RoleName, PolicyName: "keelson" }))),
      ask(client.send(new iam.ListAttachedRolePoliciesCommand({ RoleName }))),
    ]);
    for (const role of search.tagged("aws_iam_role", RoleName, tags?.Tags)) {
      found.push(role, ...(policy ? [derive(role, "aws_iam_role_policy", `${RoleName}:${policy.PolicyName}`)] : []));
      for (const { PolicyArn, PolicyName = "" } of attached?.AttachedPolicies ?? []) {
        found.push(
          derive(role, "aws_iam_role_policy_attachment", `${RoleName}/${PolicyArn}`, `_${identifier(PolicyName)}`),
        );
      }
    }
  }
  for (const { InstanceProfileName } of profiles) {
    const profile = await ask(client.send(new iam.GetInstanceProfileCommand({ InstanceProfileName })));
    found.push(...search.tagged("aws_iam_instance_profile", InstanceProfileName, profile?.InstanceProfile?.Tags));
  }
  return found;
}
