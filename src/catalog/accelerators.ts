/** The GPUs and other accelerators of EC2's instance types. */
import { hasNvidiaGpu, type InstanceType } from "./instance-types.js";

export const NVIDIA_GPU = "nvidia.com/gpu";
export const AMD_GPU = "amd.com/gpu";

/** The GPUs that a device plugin would advertise. The catalog counts a fraction of a GPU as none. */
export function gpusOf(name: string, type: InstanceType | undefined): Readonly<Record<string, number>> {
  if (hasNvidiaGpu(name)) return { [NVIDIA_GPU]: type ? Math.max(type.gpus, 1) : Infinity };
  return type?.gpus ? { [AMD_GPU]: type.gpus } : {};
}

export interface Accelerator {
  readonly families: RegExp;
  readonly title: string;
  /** Matches the name of a chart or an image that offers the accelerator to pods. */
  readonly plugin: RegExp;
}

/** The accelerators for which none of the default images has a driver. */
const OTHERS: readonly Accelerator[] = [
  { families: /^g4ad\./, title: "AMD GPUs", plugin: /amd-?gpu|rocm/ },
  { families: /^inf\d/, title: "AWS Inferentia chips", plugin: /neuron/ },
  { families: /^trn\d/, title: "AWS Trainium chips", plugin: /neuron/ },
  { families: /^dl1\./, title: "Intel Gaudi accelerators", plugin: /habana|gaudi/ },
  { families: /^dl2q\./, title: "Qualcomm accelerators", plugin: /qaic/ },
  { families: /^(f\d|vt1)\./, title: "FPGAs or media accelerators", plugin: /fpga|xilinx/ },
];

export const otherAcceleratorOf = (name: string): Accelerator | undefined =>
  OTHERS.find(({ families }) => families.test(name));
