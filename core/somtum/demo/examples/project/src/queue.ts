export const queue = new PostgresQueue("jobs");
