export const maintenanceMethods = {};
