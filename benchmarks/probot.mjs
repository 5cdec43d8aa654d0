// A Probot app that stores each delivery before it answers.
import { createServer } from "node:http";
import pg from "pg";
import { createNodeMiddleware, createProbot } from "probot";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, max: 16, idleTimeoutMillis: 0 });
await pool.query("CREATE TABLE probot_deliveries (id text PRIMARY KEY, event text, payload text)");

const text = "INSERT INTO probot_deliveries VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
const store = ({ id, name, payload }) => pool.query({ name: "store", text, values: [id, name, JSON.stringify(payload)] });
const middleware = await createNodeMiddleware((app) => app.on("pull_request", store), { probot: createProbot() });
createServer(middleware).listen(process.env.PORT, "127.0.0.1", () => console.log("listening"));
