export const protocolsSettings = {};
