import { networkInterfaces } from "node:os";

/** Whether nothing but loopback can be reached, as `npm run test:agents` arranges on Linux. */
export const isLoopbackOnly =
  process.platform === "linux" &&
  Object.values(networkInterfaces())
    .flat()
    .every(({ internal }) => internal);
