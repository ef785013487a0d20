const tasks = [];

/** Has this done once the current test file has ended. */
export const afterFile = (task) => void tasks.push(task);

export async function cleanUpAfterFile() {
  for (const task of tasks.splice(0).reverse()) await task();
}
