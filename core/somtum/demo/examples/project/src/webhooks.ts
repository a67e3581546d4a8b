export const verify = (rawBody: Buffer, signature: string) => check(rawBody, signature);
