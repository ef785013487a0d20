import { AssumeRoleCommand, STSClient } from "@aws-sdk/client-sts";
import { named, OPTIONAL_RELEASE, valueAt } from "../../cluster/addons/release.js";
import type { RoleName } from "../../cluster/names.js";
import type { Json } from "../../config/schema/chart-values.js";
import type { StepOutput } from "../../engine/phase.js";
import { outputs } from "../../targets/aws/outputs.js";
import { type AwsAccess, clientFor } from "../../tools/aws/client.js";
import { counted } from "../../words.js";
import { answerAsCertManager, challengeRecord, recordsOfHost, syncAsExternalDns } from "../aws/dns-controllers.js";
import type { AwsFixture, Drill } from "./drill.js";

const ADDRESS = "192.0.2.1";
const BALANCER = { DNSName: "stand-in.elb.invalid", HostedZoneId: "ZSTANDIN" };

/** The records stay, so that `down` has to find and delete them. */
async function createRecords({ sandbox: { cloud }, cluster, project, options }: AwsFixture, step: StepOutput) {
  if (!cluster.dns) return;
  const { zoneId, domain } = cluster.dns;
  const { region } = cluster.aws;
  const values = (await outputs(project, options)).outputs as Json;
  const sessionOf = async (role: RoleName): Promise<AwsAccess> => {
    const RoleArn = String(valueAt(values, ["role_arns", role]));
    const sts = clientFor(STSClient, { ...cloud.administrator, region });
    const { Credentials } = await sts.send(new AssumeRoleCommand({ RoleArn, RoleSessionName: "stand-in" }));
    return { ...cloud.settingsOf(Credentials?.AccessKeyId ?? ""), region };
  };
  const owner = String(valueAt(values, ["dns_owner"]));
  const records = [
    ...recordsOfHost(`keelson-rehearsal.${domain}`, ADDRESS, owner),
    ...recordsOfHost(`*.keelson-rehearsal.${domain}`, BALANCER, owner),
  ];
  await syncAsExternalDns(await sessionOf("dns"), zoneId, "CREATE", records);
  step.detail = `a stand-in for external-dns created ${counted(records.length, "record")}`;
  if (!named(cluster.releases, OPTIONAL_RELEASE.certificates)?.role) return;
  await answerAsCertManager(await sessionOf("certificates"), zoneId, challengeRecord(domain, "stand-in"));
  step.detail += ", and one for cert-manager answered a challenge";
}

export const DNS_RECORDS: Drill = {
  id: "dns",
  title: "The controllers' roles may change DNS records",
  run: createRecords,
};
