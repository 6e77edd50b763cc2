BEGIN TRANSACTION;
CREATE TABLE access_requests (
	id VARCHAR NOT NULL, 
	project_id VARCHAR NOT NULL, 
	session_id VARCHAR NOT NULL, 
	requester_id VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	wanted JSON NOT NULL, 
	summary JSON NOT NULL, 
	why_asked VARCHAR NOT NULL, 
	state VARCHAR NOT NULL, 
	created_at VARCHAR NOT NULL, 
	answered_by VARCHAR, 
	answered_at VARCHAR, 
	reason JSON, 
	CONSTRAINT pk_access_requests PRIMARY KEY (id), 
	CONSTRAINT fk_access_requests_project_id FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE, 
	CONSTRAINT fk_access_requests_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
CREATE TABLE agents (
	name VARCHAR NOT NULL, 
	profile JSON NOT NULL, 
	updated_at VARCHAR NOT NULL, 
	CONSTRAINT pk_agents PRIMARY KEY (name)
);
INSERT INTO "agents" VALUES('ada','{"name": "ada", "provider": "demo", "env": {"TILL_KEY": "sesame-in-a-variable"}, "enabled": true, "allowAutopilot": true, "approvalOwnership": "provider-owned", "adapterSettings": {"instructions": "You write menus.\n", "approvals": "all"}}','2026-12-30T04:13:03.685Z');
INSERT INTO "agents" VALUES('bob','{"name": "bob", "provider": "demo", "env": {}, "enabled": true, "allowAutopilot": true, "approvalOwnership": "provider-owned", "adapterSettings": {"approvals": "all"}}','2026-12-30T04:13:05.362Z');
INSERT INTO "agents" VALUES('cashier','{"name": "cashier", "provider": "demo", "enabled": true, "allowAutopilot": true, "approvalOwnership": "provider-owned", "adapterSettings": {"sandbox": "off", "mcpServers": {"till": {"command": null, "args": [], "env": {}, "url": "http://127.0.0.1:9/mcp", "headers": {"x-key": "sesame-in-a-header"}}}}}','2026-12-30T04:13:33.604Z');
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0011');
CREATE TABLE approvals (
	id VARCHAR NOT NULL, 
	session_id VARCHAR NOT NULL, 
	runtime_id VARCHAR NOT NULL, 
	requested_at VARCHAR NOT NULL, 
	brief JSON NOT NULL, 
	detail JSON NOT NULL, 
	CONSTRAINT pk_approvals PRIMARY KEY (id), 
	CONSTRAINT fk_approvals_runtime_id FOREIGN KEY(runtime_id) REFERENCES runtimes (id) ON DELETE CASCADE, 
	CONSTRAINT fk_approvals_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
CREATE TABLE assignments (
	seq INTEGER NOT NULL, 
	id VARCHAR NOT NULL, 
	session_id VARCHAR NOT NULL, 
	task_id VARCHAR NOT NULL, 
	member_id VARCHAR NOT NULL, 
	assigned_by VARCHAR NOT NULL, 
	authorization VARCHAR NOT NULL, 
	set_aside BOOLEAN NOT NULL, 
	runtime_id VARCHAR, 
	taken_up_at VARCHAR, 
	created_at VARCHAR NOT NULL, 
	ended_at VARCHAR, 
	end_reason VARCHAR, 
	CONSTRAINT pk_assignments PRIMARY KEY (seq), 
	CONSTRAINT fk_assignments_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE, 
	CONSTRAINT uq_assignments_id UNIQUE (id)
);
INSERT INTO "assignments" VALUES(1,'asg_2UduBVIJ0Vwa','ses_1Fhq2v1ry1nb','todo_OvCKziK7gK2y','pmem_KcQUc3HoOq7h','operator','work.assign',0,NULL,'2026-12-30T04:13:27.794Z','2026-12-30T04:13:16.248Z',NULL,NULL);
INSERT INTO "assignments" VALUES(2,'asg_jrSkfCWB8iiq','ses_1Fhq2v1ry1nb','todo_5R1qbBwHWMDP','pmem_EglEHTTqjNoG','operator','work.assign',0,NULL,'2026-12-30T04:13:27.837Z','2026-12-30T04:13:27.836Z',NULL,NULL);
INSERT INTO "assignments" VALUES(3,'asg_KaE6Ezk9CXB8','ses_1Fhq2v1ry1nb','todo_IBBUGZXRviCw','pmem_KcQUc3HoOq7h','operator','work.assign',0,NULL,NULL,'2026-12-30T04:13:31.284Z',NULL,NULL);
CREATE TABLE attachments (
	session_id VARCHAR NOT NULL, 
	id VARCHAR NOT NULL, 
	position BIGINT NOT NULL, 
	name VARCHAR NOT NULL, 
	mime VARCHAR NOT NULL, 
	size BIGINT NOT NULL, 
	sha256 VARCHAR NOT NULL, 
	path VARCHAR, 
	project_member_id VARCHAR, 
	recipient_id VARCHAR, 
	created_at VARCHAR NOT NULL, 
	content BLOB NOT NULL, 
	CONSTRAINT pk_attachments PRIMARY KEY (session_id, id), 
	CONSTRAINT fk_attachments_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
INSERT INTO "attachments" VALUES('ses_1Fhq2v1ry1nb','att_5GuLYD6ZUNli',1,'logo.png','image/png',8,'817fa18dd0a40dcb0dc6f5988ac037b57b9f9273f5066c8b0fe65b3f8aabdaed',NULL,NULL,NULL,'2026-12-30T04:13:33.675Z',X'89504E470D0A00FF');
CREATE TABLE audit_chains (
	scope VARCHAR NOT NULL, 
	length BIGINT NOT NULL, 
	head VARCHAR NOT NULL, 
	CONSTRAINT pk_audit_chains PRIMARY KEY (scope)
);
INSERT INTO "audit_chains" VALUES('host',7,'24c34a17c716ade5fa5c0ea3a9486fa1fe6bdf685bd4063697ffc1456368338d');
INSERT INTO "audit_chains" VALUES('prj_y5KHC8fMVbjU',5,'db8ef60fbdde1ed91faf694eb01dca04cc91f4754580c8d771d532a6f57842d6');
INSERT INTO "audit_chains" VALUES('ses_1Fhq2v1ry1nb',18,'bf3d0a65e278b2cc25011e7d9ee7429ac1baf9ce1a39d42a3e195057923548fd');
INSERT INTO "audit_chains" VALUES('ses_efqxm6oMmW1w',2,'71d9d06873947f10a05292b8021aec0cd129549879274adf63ea3db07f456e6c');
CREATE TABLE audit_evidence (
	id VARCHAR NOT NULL, 
	scope VARCHAR NOT NULL, 
	session_id VARCHAR, 
	member_id VARCHAR, 
	body TEXT NOT NULL, 
	CONSTRAINT pk_audit_evidence PRIMARY KEY (id), 
	CONSTRAINT fk_audit_evidence_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
INSERT INTO "audit_evidence" VALUES('evd_LelFfjNbdbAv','ses_1Fhq2v1ry1nb','ses_1Fhq2v1ry1nb',NULL,'{"salt":"salt_plxb0Etpur5Y","content":{"mission":{"id":"msn_6wq787M6NRTN","projectId":"prj_y5KHC8fMVbjU","sessionId":"ses_1Fhq2v1ry1nb","title":"Spring menu","goal":"Three new teas","criteria":[],"ownerId":"operator","status":"approved","version":1,"createdAt":"2026-12-30T04:13:14.155Z","updatedAt":"2026-12-30T04:13:14.155Z"},"reason":null}}');
INSERT INTO "audit_evidence" VALUES('evd_EU9iH0FH7k4x','ses_1Fhq2v1ry1nb','ses_1Fhq2v1ry1nb','pmem_KcQUc3HoOq7h','{"salt":"salt_SJlptVqnTTSd","content":{"limits":{"enforced":true,"writable":["/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/sessions/ses_1Fhq2v1ry1nb","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/shared","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/agents/pmem_KcQUc3HoOq7h","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_KcQUc3HoOq7h","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_KcQUc3HoOq7h/conversations/demo/conversations"],"read_only":["/tmp/meshkit-stored-home/home/launches/ses_1Fhq2v1ry1nb/launch_DUYVSWBCkYkQ"],"hidden":["/tmp/meshkit-stored-home/home","/tmp/meshkit-stored-home/.meshkit-demo/conversations"],"private_conversations":true,"network":null}}}');
INSERT INTO "audit_evidence" VALUES('evd_uqgVgW7brFpo','ses_1Fhq2v1ry1nb','ses_1Fhq2v1ry1nb','pmem_EglEHTTqjNoG','{"salt":"salt_51ecqGjtHBf1","content":{"limits":{"enforced":true,"writable":["/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/sessions/ses_1Fhq2v1ry1nb","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/shared","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/agents/pmem_EglEHTTqjNoG","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_EglEHTTqjNoG","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_EglEHTTqjNoG/conversations/demo/conversations"],"read_only":[],"hidden":["/tmp/meshkit-stored-home/home","/tmp/meshkit-stored-home/.meshkit-demo/conversations"],"private_conversations":true,"network":null}}}');
INSERT INTO "audit_evidence" VALUES('evd_PRTA3vOqKA3R','ses_1Fhq2v1ry1nb','ses_1Fhq2v1ry1nb','pmem_KcQUc3HoOq7h','{"salt":"salt_4Yh5jSzChdTe","content":{"input":{"command":"echo thé"}}}');
INSERT INTO "audit_evidence" VALUES('evd_sgagZ1nSk13f','ses_1Fhq2v1ry1nb','ses_1Fhq2v1ry1nb','pmem_EglEHTTqjNoG','{"salt":"salt_1sWoXvEOzimK","content":{"input":{"command":"echo thé"}}}');
INSERT INTO "audit_evidence" VALUES('evd_KjxT6Bnrj5VI','ses_1Fhq2v1ry1nb','ses_1Fhq2v1ry1nb','pmem_KcQUc3HoOq7h','{"salt":"salt_2Oy4ndy0mtGW","content":{"output":"thé\n"}}');
INSERT INTO "audit_evidence" VALUES('evd_UNZMiI1QJpOJ','ses_1Fhq2v1ry1nb','ses_1Fhq2v1ry1nb','pmem_EglEHTTqjNoG','{"salt":"salt_5SwWfR1BacIl","content":{"output":"thé\n"}}');
CREATE TABLE audit_records (
	scope VARCHAR NOT NULL, 
	seq BIGINT NOT NULL, 
	action_id VARCHAR NOT NULL, 
	member_id VARCHAR, 
	body TEXT NOT NULL, 
	hash VARCHAR NOT NULL, 
	CONSTRAINT pk_audit_records PRIMARY KEY (scope, seq)
);
INSERT INTO "audit_records" VALUES('host',1,'act_6nKQhWwOUw5O',NULL,'{"scope":"host","seq":1,"previous":"0000000000000000000000000000000000000000000000000000000000000000","at":"2026-12-30T04:13:01.434Z","actionId":"act_6nKQhWwOUw5O","actor":{"kind":"person","id":"operator"},"operation":"definition.approve","target":"agent ada","authorization":"agents.manage","outcome":"completed","details":{"revision":1,"sha256":"3ebf3fbe4d723c1114592152b7d8c20a1646159187cf9d5748fe08a865855336"},"evidence":[]}','dfc2448923596a77339406286c7a5f3f4771b314c5091e236ee40f6c789449f8');
INSERT INTO "audit_records" VALUES('host',2,'act_Zp43jewC5E0Q',NULL,'{"scope":"host","seq":2,"previous":"dfc2448923596a77339406286c7a5f3f4771b314c5091e236ee40f6c789449f8","at":"2026-12-30T04:13:01.442Z","actionId":"act_Zp43jewC5E0Q","actor":{"kind":"person","id":"operator"},"operation":"agent.add","target":"ada","authorization":"agents.manage","outcome":"completed","details":{"provider":"demo","enabled":true,"changed":[]},"evidence":[]}','59cc22754e9dba977eaaf57f65d757680290d6e30f34d844ed22f41d6c8802b2');
INSERT INTO "audit_records" VALUES('host',3,'act_OY9EsyIqg5Oc',NULL,'{"scope":"host","seq":3,"previous":"59cc22754e9dba977eaaf57f65d757680290d6e30f34d844ed22f41d6c8802b2","at":"2026-12-30T04:13:03.686Z","actionId":"act_OY9EsyIqg5Oc","actor":{"kind":"person","id":"operator"},"operation":"agent.change","target":"ada","authorization":"agents.manage","outcome":"completed","details":{"provider":"demo","enabled":true,"changed":["env"]},"evidence":[]}','d776c3badfa5452029c638416754e2580aa59ad41f558c26d32b379508ad0900');
INSERT INTO "audit_records" VALUES('host',4,'act_PeHsuFwAuzXG',NULL,'{"scope":"host","seq":4,"previous":"d776c3badfa5452029c638416754e2580aa59ad41f558c26d32b379508ad0900","at":"2026-12-30T04:13:05.360Z","actionId":"act_PeHsuFwAuzXG","actor":{"kind":"person","id":"operator"},"operation":"definition.approve","target":"agent bob","authorization":"agents.manage","outcome":"completed","details":{"revision":1,"sha256":"094f70f0ce2db9f27bf09005fa10462b5b54852070c6145a82a47c99edb44a21"},"evidence":[]}','2bb6238a480fe64ce2d9d1efc509ccdd8bf681fb94fd7a8d82866189231a6243');
INSERT INTO "audit_records" VALUES('host',5,'act_R9OqAWXOt0hU',NULL,'{"scope":"host","seq":5,"previous":"2bb6238a480fe64ce2d9d1efc509ccdd8bf681fb94fd7a8d82866189231a6243","at":"2026-12-30T04:13:05.362Z","actionId":"act_R9OqAWXOt0hU","actor":{"kind":"person","id":"operator"},"operation":"agent.add","target":"bob","authorization":"agents.manage","outcome":"completed","details":{"provider":"demo","enabled":true,"changed":[]},"evidence":[]}','99a4de25ebb50a55f2a8adb7409c556f4a2ea1fe41847fbb5197bab227f823d9');
INSERT INTO "audit_records" VALUES('prj_y5KHC8fMVbjU',1,'act_pMiXNX6t9PD0',NULL,'{"scope":"prj_y5KHC8fMVbjU","seq":1,"previous":"0000000000000000000000000000000000000000000000000000000000000000","at":"2026-12-30T04:13:06.353Z","actionId":"act_pMiXNX6t9PD0","actor":{"kind":"person","id":"operator"},"operation":"project.create","target":"shop","authorization":"projects.manage","outcome":"completed","evidence":[]}','1da2921bdc63e03d20e21f1f3f77c0e6288fdf690cbece0aa36f2333bd7d11bb');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',1,'act_hjS6liafTFT4',NULL,'{"scope":"ses_1Fhq2v1ry1nb","seq":1,"previous":"0000000000000000000000000000000000000000000000000000000000000000","at":"2026-12-30T04:13:08.408Z","actionId":"act_hjS6liafTFT4","actor":{"kind":"person","id":"operator"},"operation":"session.create","authorization":"sessions.create","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","details":{"title":"menu"},"evidence":[]}','9fd6c388fa5c5e8c70abe656e2403c8bda2bf80969aa4eee6cf4682a1645135b');
INSERT INTO "audit_records" VALUES('prj_y5KHC8fMVbjU',2,'act_McxZoYHNHyaO','pmem_KcQUc3HoOq7h','{"scope":"prj_y5KHC8fMVbjU","seq":2,"previous":"1da2921bdc63e03d20e21f1f3f77c0e6288fdf690cbece0aa36f2333bd7d11bb","at":"2026-12-30T04:13:10.356Z","actionId":"act_McxZoYHNHyaO","actor":{"kind":"person","id":"operator"},"operation":"member.create","target":"pmem_KcQUc3HoOq7h","authorization":"members.manage","outcome":"completed","memberId":"pmem_KcQUc3HoOq7h","details":{"agentName":"ada","role":"contributor"},"evidence":[]}','d2ee21be677dafe99d78ea4b20464d2a1326c5d075ffb41c7525d8e736a23616');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',2,'act_DItvytRwoh1B','pmem_KcQUc3HoOq7h','{"scope":"ses_1Fhq2v1ry1nb","seq":2,"previous":"9fd6c388fa5c5e8c70abe656e2403c8bda2bf80969aa4eee6cf4682a1645135b","at":"2026-12-30T04:13:10.372Z","actionId":"act_DItvytRwoh1B","actor":{"kind":"person","id":"operator"},"operation":"member.join","target":"pmem_KcQUc3HoOq7h","authorization":"members.manage","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","memberId":"pmem_KcQUc3HoOq7h","evidence":[]}','9a3546138dbd4382a41aa3b591242c350da6f19cb11fd6524591ed1101cc750d');
INSERT INTO "audit_records" VALUES('prj_y5KHC8fMVbjU',3,'act_GJJ6eVrY5XcZ','pmem_EglEHTTqjNoG','{"scope":"prj_y5KHC8fMVbjU","seq":3,"previous":"d2ee21be677dafe99d78ea4b20464d2a1326c5d075ffb41c7525d8e736a23616","at":"2026-12-30T04:13:12.181Z","actionId":"act_GJJ6eVrY5XcZ","actor":{"kind":"person","id":"operator"},"operation":"member.create","target":"pmem_EglEHTTqjNoG","authorization":"members.manage","outcome":"completed","memberId":"pmem_EglEHTTqjNoG","details":{"agentName":"bob","role":"contributor"},"evidence":[]}','2456b98ea191d7d9783b18b1170062208f873253d06189f5b84895a2e91eb858');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',3,'act_ov44gOw8aLfz','pmem_EglEHTTqjNoG','{"scope":"ses_1Fhq2v1ry1nb","seq":3,"previous":"9a3546138dbd4382a41aa3b591242c350da6f19cb11fd6524591ed1101cc750d","at":"2026-12-30T04:13:12.214Z","actionId":"act_ov44gOw8aLfz","actor":{"kind":"person","id":"operator"},"operation":"member.join","target":"pmem_EglEHTTqjNoG","authorization":"members.manage","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","memberId":"pmem_EglEHTTqjNoG","evidence":[]}','4d2ae206dd04e8dd307202e66d8fcbb451e8991cb240796e6c555759a2897a6e');
INSERT INTO "audit_records" VALUES('prj_y5KHC8fMVbjU',4,'act_Cnmj4qwhvdsc','pmem_EglEHTTqjNoG','{"scope":"prj_y5KHC8fMVbjU","seq":4,"previous":"2456b98ea191d7d9783b18b1170062208f873253d06189f5b84895a2e91eb858","at":"2026-12-30T04:13:12.268Z","actionId":"act_Cnmj4qwhvdsc","actor":{"kind":"person","id":"operator"},"operation":"member.change","target":"pmem_EglEHTTqjNoG","authorization":"members.manage","outcome":"completed","memberId":"pmem_EglEHTTqjNoG","details":{"changed":["role"],"role":"reviewer"},"evidence":[]}','cbaae759f39c0c2b330724c5a0c43bc9e9d87843031f9388ad6b35edf0005a2e');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',4,'act_xuXHGmouyw3A','pmem_EglEHTTqjNoG','{"scope":"ses_1Fhq2v1ry1nb","seq":4,"previous":"4d2ae206dd04e8dd307202e66d8fcbb451e8991cb240796e6c555759a2897a6e","at":"2026-12-30T04:13:12.270Z","actionId":"act_xuXHGmouyw3A","actor":{"kind":"person","id":"operator"},"operation":"member.change","target":"pmem_EglEHTTqjNoG","authorization":"members.manage","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","memberId":"pmem_EglEHTTqjNoG","details":{"changed":["role"],"role":"reviewer"},"evidence":[]}','e0fa54102d5ae7675162dccb568d7d3981eb48266647641ca080e9d5b5f6afd0');
INSERT INTO "audit_records" VALUES('prj_y5KHC8fMVbjU',5,'act_maB9afnyX0pR','pmem_EglEHTTqjNoG','{"scope":"prj_y5KHC8fMVbjU","seq":5,"previous":"cbaae759f39c0c2b330724c5a0c43bc9e9d87843031f9388ad6b35edf0005a2e","at":"2026-12-30T04:13:12.278Z","actionId":"act_maB9afnyX0pR","actor":{"kind":"person","id":"operator"},"operation":"member.role","target":"pmem_EglEHTTqjNoG","authorization":"members.manage","outcome":"completed","memberId":"pmem_EglEHTTqjNoG","details":{"role":"reviewer","gained":["audit.reconcile","work.review"],"lost":[]},"evidence":[]}','db8ef60fbdde1ed91faf694eb01dca04cc91f4754580c8d771d532a6f57842d6');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',5,'act_73zXt3FB9Wy1',NULL,'{"scope":"ses_1Fhq2v1ry1nb","seq":5,"previous":"e0fa54102d5ae7675162dccb568d7d3981eb48266647641ca080e9d5b5f6afd0","at":"2026-12-30T04:13:14.174Z","actionId":"act_73zXt3FB9Wy1","actor":{"kind":"person","id":"operator"},"operation":"mission.add","target":"Spring menu","authorization":"work.decide","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","details":{"missionId":"msn_6wq787M6NRTN","version":1,"status":"approved"},"evidence":[{"id":"evd_LelFfjNbdbAv","sha256":"772e9aa189ddd631bb2c9d628aa8fb4a22a41df1f7bfe1dea25383b86b1822f2"}]}','54cf1ff9bed6fc7204a677f73035a00089c31b9a1388667c4dcde250e99e26fe');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',6,'act_1pGcnEZbjkdR',NULL,'{"scope":"ses_1Fhq2v1ry1nb","seq":6,"previous":"54cf1ff9bed6fc7204a677f73035a00089c31b9a1388667c4dcde250e99e26fe","at":"2026-12-30T04:13:16.264Z","actionId":"act_1pGcnEZbjkdR","actor":{"kind":"person","id":"operator"},"operation":"task.add","target":"List the teas","authorization":"plan.change","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","taskId":"todo_OvCKziK7gK2y","details":{"version":1,"status":"pending","assigneeProjectMemberId":"pmem_KcQUc3HoOq7h","assignedBy":"operator","assignedUnder":"work.assign"},"evidence":[]}','34035e5aee33f2c83308b00d53f9892880ce8adb2e8c970a13160743f02b05b7');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',7,'act_b6QeLx8N8c6e','pmem_KcQUc3HoOq7h','{"scope":"ses_1Fhq2v1ry1nb","seq":7,"previous":"34035e5aee33f2c83308b00d53f9892880ce8adb2e8c970a13160743f02b05b7","at":"2026-12-30T04:13:27.089Z","actionId":"act_b6QeLx8N8c6e","actor":{"kind":"host","id":"host"},"operation":"runtime.launch","target":"ada","authorization":"host","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","memberId":"pmem_KcQUc3HoOq7h","meshSessionId":"mesh_TNPP5gwW2BGu","epoch":"oep_b6QeLx8N8c6e","gating":"gated","limits":{"files":"enforced","writable":["/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/sessions/ses_1Fhq2v1ry1nb","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/shared","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/agents/pmem_KcQUc3HoOq7h","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_KcQUc3HoOq7h","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_KcQUc3HoOq7h/conversations/demo/conversations"],"network":"open"},"details":{"launch":"initial","fingerprint":"b53af462d25105296ed43ee7d82ababfa2ff0f88b0e61ab343b5fa31fb58af2a","revisions":["agent ada 1"]},"evidence":[{"id":"evd_EU9iH0FH7k4x","sha256":"3857d76ee2ddc2a8c97bb30d386037f89c6161fe9888c2f3280faa2dba60bd8b"}]}','32548fdd59213c8c1d3edf368563028a4843b59a6e9bc852df6fcde93a967c5b');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',8,'act_i4yeDfMbO5OV','pmem_EglEHTTqjNoG','{"scope":"ses_1Fhq2v1ry1nb","seq":8,"previous":"32548fdd59213c8c1d3edf368563028a4843b59a6e9bc852df6fcde93a967c5b","at":"2026-12-30T04:13:27.214Z","actionId":"act_i4yeDfMbO5OV","actor":{"kind":"host","id":"host"},"operation":"runtime.launch","target":"bob","authorization":"host","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","memberId":"pmem_EglEHTTqjNoG","meshSessionId":"mesh_UCfmyNhPysyM","epoch":"oep_i4yeDfMbO5OV","gating":"gated","limits":{"files":"enforced","writable":["/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/sessions/ses_1Fhq2v1ry1nb","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/shared","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/agents/pmem_EglEHTTqjNoG","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_EglEHTTqjNoG","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_EglEHTTqjNoG/conversations/demo/conversations"],"network":"open"},"details":{"launch":"initial","fingerprint":"1ba5736d47bca11dc6a6a878d9b5836a07507adc303143b4cfdbec7a14639f57","revisions":["agent bob 1"]},"evidence":[{"id":"evd_uqgVgW7brFpo","sha256":"9d38c5a6d6408a6fcce9fe4cd72c0886439a6304d7e960157e907956ad204e90"}]}','e6406e1431d1cc2f3e445bfbe2c06d99102c691c2893be0063c9f44b4affbad6');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',9,'act_5B3zNAEbqZfU','pmem_KcQUc3HoOq7h','{"scope":"ses_1Fhq2v1ry1nb","seq":9,"previous":"e6406e1431d1cc2f3e445bfbe2c06d99102c691c2893be0063c9f44b4affbad6","at":"2026-12-30T04:13:27.800Z","actionId":"act_5B3zNAEbqZfU","actor":{"kind":"member","id":"pmem_KcQUc3HoOq7h","name":"ada","agentName":"ada"},"operation":"tool.call","target":"echo thé","authorization":"role contributor; approvals: all","outcome":"started","projectId":"prj_y5KHC8fMVbjU","memberId":"pmem_KcQUc3HoOq7h","meshSessionId":"mesh_TNPP5gwW2BGu","epoch":"oep_b6QeLx8N8c6e","conversation":"demo_ce54fc622e69","taskId":"todo_OvCKziK7gK2y","tool":"shell","callId":"call_03f85a5f5f3f","writes":true,"gating":"gated","limits":{"files":"enforced","writable":["/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/sessions/ses_1Fhq2v1ry1nb","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/shared","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/agents/pmem_KcQUc3HoOq7h","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_KcQUc3HoOq7h","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_KcQUc3HoOq7h/conversations/demo/conversations"],"network":"open","evidenceId":"evd_EU9iH0FH7k4x"},"startedAt":"2026-12-30T04:13:27.799Z","evidence":[{"id":"evd_PRTA3vOqKA3R","sha256":"e40b375aa8d46f435a08361a36701385735ebfa16455b8446007f02a39051f73"}]}','908d784018f53df738b7257720344eecb2e4f8db83535083f067ac03de1e6799');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',10,'act_sOOZbyhe67Gz',NULL,'{"scope":"ses_1Fhq2v1ry1nb","seq":10,"previous":"908d784018f53df738b7257720344eecb2e4f8db83535083f067ac03de1e6799","at":"2026-12-30T04:13:27.845Z","actionId":"act_sOOZbyhe67Gz","actor":{"kind":"host","id":"host"},"operation":"task.record","target":"@ada [[think rooibos]] [[run echo thé]] [[say @bob done]]","authorization":"work.assign","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","taskId":"todo_5R1qbBwHWMDP","details":{"version":1,"status":"in_progress","assigneeProjectMemberId":"pmem_EglEHTTqjNoG","recordedFrom":"msg_hyfMryPR1x45","assignedBy":"operator","assignedUnder":"work.assign"},"evidence":[]}','ff65c0807f31906907c48183816b6d78674b2a0585de740a8d844af1ccbe5de1');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',11,'act_QIG203y7m2hk','pmem_EglEHTTqjNoG','{"scope":"ses_1Fhq2v1ry1nb","seq":11,"previous":"ff65c0807f31906907c48183816b6d78674b2a0585de740a8d844af1ccbe5de1","at":"2026-12-30T04:13:27.851Z","actionId":"act_QIG203y7m2hk","actor":{"kind":"member","id":"pmem_EglEHTTqjNoG","name":"bob","agentName":"bob"},"operation":"tool.call","target":"echo thé","authorization":"role reviewer; approvals: all","outcome":"started","projectId":"prj_y5KHC8fMVbjU","memberId":"pmem_EglEHTTqjNoG","meshSessionId":"mesh_UCfmyNhPysyM","epoch":"oep_i4yeDfMbO5OV","conversation":"demo_818b2454e827","taskId":"todo_5R1qbBwHWMDP","tool":"shell","callId":"call_d5ac6daed88d","writes":true,"gating":"gated","limits":{"files":"enforced","writable":["/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/sessions/ses_1Fhq2v1ry1nb","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/shared","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/agents/pmem_EglEHTTqjNoG","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_EglEHTTqjNoG","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_EglEHTTqjNoG/conversations/demo/conversations"],"network":"open","evidenceId":"evd_uqgVgW7brFpo"},"startedAt":"2026-12-30T04:13:27.846Z","evidence":[{"id":"evd_sgagZ1nSk13f","sha256":"5022421e24c364226c73570f4dffcd898e5df3457134b1a7293230e8b32590a4"}]}','bc76a8e157a83855a3ac89781aacf98a135b138647de1870ee710907917b799d');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',12,'act_5B3zNAEbqZfU','pmem_KcQUc3HoOq7h','{"scope":"ses_1Fhq2v1ry1nb","seq":12,"previous":"bc76a8e157a83855a3ac89781aacf98a135b138647de1870ee710907917b799d","at":"2026-12-30T04:13:27.864Z","actionId":"act_5B3zNAEbqZfU","actor":{"kind":"member","id":"pmem_KcQUc3HoOq7h","name":"ada","agentName":"ada"},"operation":"tool.call","target":"echo thé","authorization":"role contributor; approvals: all","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","memberId":"pmem_KcQUc3HoOq7h","meshSessionId":"mesh_TNPP5gwW2BGu","epoch":"oep_b6QeLx8N8c6e","conversation":"demo_ce54fc622e69","taskId":"todo_OvCKziK7gK2y","tool":"shell","callId":"call_03f85a5f5f3f","writes":true,"gating":"gated","limits":{"files":"enforced","writable":["/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/sessions/ses_1Fhq2v1ry1nb","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/shared","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/agents/pmem_KcQUc3HoOq7h","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_KcQUc3HoOq7h","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_KcQUc3HoOq7h/conversations/demo/conversations"],"network":"open","evidenceId":"evd_EU9iH0FH7k4x"},"startedAt":"2026-12-30T04:13:27.799Z","endedAt":"2026-12-30T04:13:27.857Z","exitCode":0,"evidence":[{"id":"evd_PRTA3vOqKA3R","sha256":"e40b375aa8d46f435a08361a36701385735ebfa16455b8446007f02a39051f73"},{"id":"evd_KjxT6Bnrj5VI","sha256":"6c9ee8005f039f3191fc7300d9f393ce84434062e03395a89a8204799a13cdc3"}]}','de4fe73543b0bceb909c0d9a6d11f7fea8ed0f2d750746ddf2795073cfd03812');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',13,'act_QIG203y7m2hk','pmem_EglEHTTqjNoG','{"scope":"ses_1Fhq2v1ry1nb","seq":13,"previous":"de4fe73543b0bceb909c0d9a6d11f7fea8ed0f2d750746ddf2795073cfd03812","at":"2026-12-30T04:13:27.976Z","actionId":"act_QIG203y7m2hk","actor":{"kind":"member","id":"pmem_EglEHTTqjNoG","name":"bob","agentName":"bob"},"operation":"tool.call","target":"echo thé","authorization":"role reviewer; approvals: all","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","memberId":"pmem_EglEHTTqjNoG","meshSessionId":"mesh_UCfmyNhPysyM","epoch":"oep_i4yeDfMbO5OV","conversation":"demo_818b2454e827","taskId":"todo_5R1qbBwHWMDP","tool":"shell","callId":"call_d5ac6daed88d","writes":true,"gating":"gated","limits":{"files":"enforced","writable":["/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/sessions/ses_1Fhq2v1ry1nb","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/shared","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/agents/pmem_EglEHTTqjNoG","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_EglEHTTqjNoG","/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_EglEHTTqjNoG/conversations/demo/conversations"],"network":"open","evidenceId":"evd_uqgVgW7brFpo"},"startedAt":"2026-12-30T04:13:27.846Z","endedAt":"2026-12-30T04:13:27.970Z","exitCode":0,"evidence":[{"id":"evd_sgagZ1nSk13f","sha256":"5022421e24c364226c73570f4dffcd898e5df3457134b1a7293230e8b32590a4"},{"id":"evd_UNZMiI1QJpOJ","sha256":"8c042a81cf9a27b939dd66dc1126f2d5fc44f5535739d7817cf383c5ecc9633b"}]}','65f38268f64a34be920b37ab497c73dc6c938909b2927cd604966691ff7beec8');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',14,'act_S4w36Wzt1se9',NULL,'{"scope":"ses_1Fhq2v1ry1nb","seq":14,"previous":"65f38268f64a34be920b37ab497c73dc6c938909b2927cd604966691ff7beec8","at":"2026-12-30T04:13:28.013Z","actionId":"act_S4w36Wzt1se9","actor":{"kind":"host","id":"host"},"operation":"task.change","target":"@ada [[think rooibos]] [[run echo thé]] [[say @bob done]]","authorization":"host","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","taskId":"todo_5R1qbBwHWMDP","details":{"version":2,"status":"completed","assigneeProjectMemberId":"pmem_EglEHTTqjNoG"},"evidence":[]}','9c9e02b2f6598c2f8c8bdf745c890fd8e66250b380c3ccb948dfdff2b397e156');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',15,'act_9VnmrWT3yhKo',NULL,'{"scope":"ses_1Fhq2v1ry1nb","seq":15,"previous":"9c9e02b2f6598c2f8c8bdf745c890fd8e66250b380c3ccb948dfdff2b397e156","at":"2026-12-30T04:13:29.724Z","actionId":"act_9VnmrWT3yhKo","actor":{"kind":"person","id":"operator"},"operation":"task.finish","target":"List the teas","authorization":"plan.change","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","taskId":"todo_OvCKziK7gK2y","details":{"version":2,"status":"completed","assigneeProjectMemberId":"pmem_KcQUc3HoOq7h","evidenceId":"tev_uF9NiV6jmFW5"},"evidence":[]}','660487c1122269de4f555034d98b4247551e90fbcc0119cb50fa9895e51c274e');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',16,'act_V4fQvvCduseK',NULL,'{"scope":"ses_1Fhq2v1ry1nb","seq":16,"previous":"660487c1122269de4f555034d98b4247551e90fbcc0119cb50fa9895e51c274e","at":"2026-12-30T04:13:31.286Z","actionId":"act_V4fQvvCduseK","actor":{"kind":"person","id":"operator"},"operation":"task.add","target":"Price them","authorization":"plan.change","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","taskId":"todo_IBBUGZXRviCw","details":{"version":1,"status":"pending","assigneeProjectMemberId":"pmem_KcQUc3HoOq7h","assignedBy":"operator","assignedUnder":"work.assign"},"evidence":[]}','dcde6e218eba4860b6b45daca36d6f779cb97cc92778cc6f8381e947f3e6248a');
INSERT INTO "audit_records" VALUES('ses_efqxm6oMmW1w',1,'act_jHwE1hohxE8N',NULL,'{"scope":"ses_efqxm6oMmW1w","seq":1,"previous":"0000000000000000000000000000000000000000000000000000000000000000","at":"2026-12-30T04:13:32.139Z","actionId":"act_jHwE1hohxE8N","actor":{"kind":"person","id":"operator"},"operation":"session.create","authorization":"sessions.create","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","details":{"title":"winter"},"evidence":[]}','b2a7c6e080ab8616bde4ded8d040cf87743c47b06915397d6e9f987ea35fe320');
INSERT INTO "audit_records" VALUES('ses_efqxm6oMmW1w',2,'act_7xml8P5YZpS6',NULL,'{"scope":"ses_efqxm6oMmW1w","seq":2,"previous":"b2a7c6e080ab8616bde4ded8d040cf87743c47b06915397d6e9f987ea35fe320","at":"2026-12-30T04:13:33.505Z","actionId":"act_7xml8P5YZpS6","actor":{"kind":"person","id":"operator"},"operation":"session.change","authorization":"session.manage","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","details":{"archived":true},"evidence":[]}','71d9d06873947f10a05292b8021aec0cd129549879274adf63ea3db07f456e6c');
INSERT INTO "audit_records" VALUES('host',6,'act_Xxmzrv3b5oMS',NULL,'{"scope":"host","seq":6,"previous":"99a4de25ebb50a55f2a8adb7409c556f4a2ea1fe41847fbb5197bab227f823d9","at":"2026-12-30T04:13:33.600Z","actionId":"act_Xxmzrv3b5oMS","actor":{"kind":"person","id":"operator"},"operation":"definition.approve","target":"agent cashier","authorization":"agents.manage","outcome":"completed","details":{"revision":1,"sha256":"094f70f0ce2db9f27bf09005fa10462b5b54852070c6145a82a47c99edb44a21"},"evidence":[]}','7f823560fae947794f03e7b48d285bea0362469f7967efc90a27ba2c4017fd73');
INSERT INTO "audit_records" VALUES('host',7,'act_7FFSFur60pkr',NULL,'{"scope":"host","seq":7,"previous":"7f823560fae947794f03e7b48d285bea0362469f7967efc90a27ba2c4017fd73","at":"2026-12-30T04:13:33.604Z","actionId":"act_7FFSFur60pkr","actor":{"kind":"person","id":"operator"},"operation":"agent.add","target":"cashier","authorization":"agents.manage","outcome":"completed","details":{"provider":"demo","enabled":true,"changed":[]},"evidence":[]}','24c34a17c716ade5fa5c0ea3a9486fa1fe6bdf685bd4063697ffc1456368338d');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',17,'act_6w6oDfuumBRW','pmem_EglEHTTqjNoG','{"scope":"ses_1Fhq2v1ry1nb","seq":17,"previous":"dcde6e218eba4860b6b45daca36d6f779cb97cc92778cc6f8381e947f3e6248a","at":"2026-12-30T04:13:34.409Z","actionId":"act_6w6oDfuumBRW","actor":{"kind":"host","id":"host"},"operation":"runtime.end","target":"bob","authorization":"host","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","memberId":"pmem_EglEHTTqjNoG","meshSessionId":"mesh_UCfmyNhPysyM","details":{"kind":"stopped","code":"HOST_SHUT_DOWN"},"evidence":[]}','afdac9bfda3a7846bbe4bd2666f9e59800f08b7706602d14438327a9f1c410ac');
INSERT INTO "audit_records" VALUES('ses_1Fhq2v1ry1nb',18,'act_FIH474XPpU70','pmem_KcQUc3HoOq7h','{"scope":"ses_1Fhq2v1ry1nb","seq":18,"previous":"afdac9bfda3a7846bbe4bd2666f9e59800f08b7706602d14438327a9f1c410ac","at":"2026-12-30T04:13:34.454Z","actionId":"act_FIH474XPpU70","actor":{"kind":"host","id":"host"},"operation":"runtime.end","target":"ada","authorization":"host","outcome":"completed","projectId":"prj_y5KHC8fMVbjU","memberId":"pmem_KcQUc3HoOq7h","meshSessionId":"mesh_TNPP5gwW2BGu","details":{"kind":"stopped","code":"HOST_SHUT_DOWN"},"evidence":[]}','bf3d0a65e278b2cc25011e7d9ee7429ac1baf9ce1a39d42a3e195057923548fd');
CREATE TABLE bindings (
	session_id VARCHAR NOT NULL, 
	member_id VARCHAR NOT NULL, 
	lifecycle VARCHAR NOT NULL, 
	last_delivered_seq BIGINT NOT NULL, 
	last_visible_seq BIGINT NOT NULL, 
	runtime_id VARCHAR, 
	created_at VARCHAR NOT NULL, 
	updated_at VARCHAR NOT NULL, without JSON, concurrency INTEGER DEFAULT '1' NOT NULL, replacing_until VARCHAR, replacing_host_id VARCHAR, 
	CONSTRAINT pk_bindings PRIMARY KEY (session_id, member_id), 
	CONSTRAINT fk_bindings_member_id FOREIGN KEY(member_id) REFERENCES members (id) ON DELETE CASCADE, 
	CONSTRAINT fk_bindings_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE, 
	CONSTRAINT uq_bindings_runtime_id UNIQUE (runtime_id)
);
INSERT INTO "bindings" VALUES('ses_1Fhq2v1ry1nb','pmem_KcQUc3HoOq7h','active',2,2,'mesh_TNPP5gwW2BGu','2026-12-30T04:13:10.371Z','2026-12-30T04:13:27.717Z',NULL,1,NULL,NULL);
INSERT INTO "bindings" VALUES('ses_1Fhq2v1ry1nb','pmem_EglEHTTqjNoG','active',7,7,'mesh_UCfmyNhPysyM','2026-12-30T04:13:12.202Z','2026-12-30T04:13:33.754Z',NULL,1,NULL,NULL);
CREATE TABLE clarifications (
	id VARCHAR NOT NULL, 
	session_id VARCHAR NOT NULL, 
	member_id VARCHAR NOT NULL, 
	message_id VARCHAR NOT NULL, 
	questions JSON NOT NULL, 
	status VARCHAR NOT NULL, 
	answer JSON, 
	awaited_until VARCHAR, 
	created_at VARCHAR NOT NULL, 
	CONSTRAINT pk_clarifications PRIMARY KEY (id), 
	CONSTRAINT fk_clarifications_member_id FOREIGN KEY(member_id) REFERENCES members (id) ON DELETE CASCADE, 
	CONSTRAINT fk_clarifications_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE, 
	CONSTRAINT uq_clarifications_message_id UNIQUE (message_id)
);
CREATE TABLE controllers (
	runtime_id VARCHAR NOT NULL, 
	id VARCHAR NOT NULL, 
	sha256 VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	caller_id VARCHAR NOT NULL, 
	since VARCHAR NOT NULL, 
	lease_seconds FLOAT NOT NULL, 
	expires_at VARCHAR NOT NULL, 
	CONSTRAINT pk_controllers PRIMARY KEY (runtime_id), 
	CONSTRAINT fk_controllers_runtime_id FOREIGN KEY(runtime_id) REFERENCES runtimes (id) ON DELETE CASCADE
);
CREATE TABLE conversation_grants (
	id VARCHAR NOT NULL, 
	session_id VARCHAR NOT NULL, 
	reader_id VARCHAR NOT NULL, 
	member_id VARCHAR NOT NULL, 
	granted_by VARCHAR NOT NULL, 
	created_at VARCHAR NOT NULL, 
	CONSTRAINT pk_conversation_grants PRIMARY KEY (id), 
	CONSTRAINT fk_conversation_grants_member_id FOREIGN KEY(member_id) REFERENCES members (id) ON DELETE CASCADE, 
	CONSTRAINT fk_conversation_grants_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE, 
	CONSTRAINT uq_conversation_grants_session_id_reader_id_member_id UNIQUE (session_id, reader_id, member_id)
);
CREATE TABLE decisions (
	seq INTEGER NOT NULL, 
	id VARCHAR NOT NULL, 
	project_id VARCHAR NOT NULL, 
	session_id VARCHAR, 
	mission_id VARCHAR, 
	task_id VARCHAR, 
	text JSON NOT NULL, 
	deviation BOOLEAN NOT NULL, 
	affects JSON NOT NULL, 
	status VARCHAR NOT NULL, 
	"by" VARCHAR NOT NULL, 
	answered_by VARCHAR, 
	reason JSON, 
	created_at VARCHAR NOT NULL, 
	CONSTRAINT pk_decisions PRIMARY KEY (seq), 
	CONSTRAINT fk_decisions_project_id FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE, 
	CONSTRAINT fk_decisions_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE, 
	CONSTRAINT uq_decisions_id UNIQUE (id)
);
CREATE TABLE delegations (
	id VARCHAR NOT NULL, 
	session_id VARCHAR NOT NULL, 
	holder_id VARCHAR NOT NULL, 
	agents JSON NOT NULL, 
	max_role VARCHAR NOT NULL, 
	registrations_left INTEGER NOT NULL, 
	assignees JSON NOT NULL, 
	granted_by VARCHAR NOT NULL, 
	created_at VARCHAR NOT NULL, 
	expires_at VARCHAR, 
	CONSTRAINT pk_delegations PRIMARY KEY (id), 
	CONSTRAINT fk_delegations_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE, 
	CONSTRAINT uq_delegations_session_id_holder_id UNIQUE (session_id, holder_id)
);
CREATE TABLE deliveries (
	seq INTEGER NOT NULL, 
	id VARCHAR NOT NULL, 
	session_id VARCHAR NOT NULL, 
	member_id VARCHAR NOT NULL, 
	message_id VARCHAR NOT NULL, 
	message_seq BIGINT NOT NULL, 
	private_message JSON, 
	state VARCHAR NOT NULL, 
	starts_turn BOOLEAN NOT NULL, 
	hops INTEGER NOT NULL, 
	cause VARCHAR, 
	guidance JSON, 
	batch VARCHAR, 
	runtime_id VARCHAR, 
	turn JSON, 
	error_summary JSON, 
	created_at VARCHAR NOT NULL, 
	updated_at VARCHAR NOT NULL, 
	CONSTRAINT pk_deliveries PRIMARY KEY (seq), 
	CONSTRAINT fk_deliveries_member_id FOREIGN KEY(member_id) REFERENCES members (id) ON DELETE CASCADE, 
	CONSTRAINT fk_deliveries_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE, 
	CONSTRAINT uq_deliveries_id UNIQUE (id), 
	CONSTRAINT uq_deliveries_message_id_member_id UNIQUE (message_id, member_id)
);
INSERT INTO "deliveries" VALUES(1,'deliv_yBISUpr6co8T','ses_1Fhq2v1ry1nb','pmem_KcQUc3HoOq7h','msg_bDSa8so9bFUU',1,NULL,'consumed',0,0,NULL,NULL,'inp_F1PkTX7mmeyy','mesh_TNPP5gwW2BGu','{"providerSessionRef": "demo_ce54fc622e69", "providerTurnId": "turn_cd2b589f1fca", "cursor": "live:oep_b6QeLx8N8c6e:1"}',NULL,'2026-12-30T04:13:16.271Z','2026-12-30T04:13:27.868Z');
INSERT INTO "deliveries" VALUES(2,'deliv_jjAq3a6dthql','ses_1Fhq2v1ry1nb','pmem_EglEHTTqjNoG','msg_bDSa8so9bFUU',1,NULL,'consumed',0,0,NULL,NULL,'inp_D48CXXDEdlna','mesh_UCfmyNhPysyM','{"providerSessionRef": "demo_818b2454e827", "providerTurnId": "turn_43240c37d74a", "cursor": "live:oep_i4yeDfMbO5OV:1"}',NULL,'2026-12-30T04:13:16.271Z','2026-12-30T04:13:28.014Z');
INSERT INTO "deliveries" VALUES(3,'deliv_TZ48DyFp5ptW','ses_1Fhq2v1ry1nb','pmem_KcQUc3HoOq7h','msg_hyfMryPR1x45',2,NULL,'consumed',1,0,NULL,NULL,'inp_F1PkTX7mmeyy','mesh_TNPP5gwW2BGu','{"providerSessionRef": "demo_ce54fc622e69", "providerTurnId": "turn_cd2b589f1fca", "cursor": "live:oep_b6QeLx8N8c6e:1"}',NULL,'2026-12-30T04:13:17.714Z','2026-12-30T04:13:27.868Z');
INSERT INTO "deliveries" VALUES(4,'deliv_UvbLJJxTOUPj','ses_1Fhq2v1ry1nb','pmem_EglEHTTqjNoG','msg_hyfMryPR1x45',2,NULL,'consumed',1,0,NULL,NULL,'inp_D48CXXDEdlna','mesh_UCfmyNhPysyM','{"providerSessionRef": "demo_818b2454e827", "providerTurnId": "turn_43240c37d74a", "cursor": "live:oep_i4yeDfMbO5OV:1"}',NULL,'2026-12-30T04:13:17.714Z','2026-12-30T04:13:28.014Z');
INSERT INTO "deliveries" VALUES(5,'deliv_x8cgSApYLiYN','ses_1Fhq2v1ry1nb','pmem_EglEHTTqjNoG','msg_rysaFuS7ZB8d',3,NULL,'consumed',1,1,'inp_F1PkTX7mmeyy',NULL,'inp_njIim5VstaG6','mesh_UCfmyNhPysyM','{"providerSessionRef": "demo_818b2454e827", "providerTurnId": "turn_ccb62ebca412", "cursor": "live:oep_i4yeDfMbO5OV:14"}',NULL,'2026-12-30T04:13:27.881Z','2026-12-30T04:13:28.444Z');
INSERT INTO "deliveries" VALUES(6,'deliv_WTEAY9klfl1C','ses_1Fhq2v1ry1nb','pmem_KcQUc3HoOq7h','msg_sX7Wr9eAg3Yn',4,NULL,'queued',0,1,'inp_D48CXXDEdlna',NULL,NULL,NULL,NULL,NULL,'2026-12-30T04:13:28.025Z','2026-12-30T04:13:28.025Z');
INSERT INTO "deliveries" VALUES(7,'deliv_L2EjwV1JyZ0z','ses_1Fhq2v1ry1nb','pmem_KcQUc3HoOq7h','msg_AjxQbYrDTYLv',5,NULL,'queued',0,2,'inp_njIim5VstaG6',NULL,NULL,NULL,NULL,NULL,'2026-12-30T04:13:28.453Z','2026-12-30T04:13:28.453Z');
INSERT INTO "deliveries" VALUES(8,'deliv_GYFqYEYN48KW','ses_1Fhq2v1ry1nb','pmem_KcQUc3HoOq7h','msg_Ep97yu9SIudg',6,NULL,'queued',0,0,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-30T04:13:31.302Z','2026-12-30T04:13:31.302Z');
INSERT INTO "deliveries" VALUES(9,'deliv_ucFHEg8fpUfc','ses_1Fhq2v1ry1nb','pmem_EglEHTTqjNoG','msg_Ep97yu9SIudg',6,NULL,'consumed',0,0,NULL,NULL,'inp_XzhtvyO3SIR2','mesh_UCfmyNhPysyM','{"providerSessionRef": "demo_818b2454e827", "providerTurnId": "turn_15800066088c", "cursor": "live:oep_i4yeDfMbO5OV:62"}',NULL,'2026-12-30T04:13:31.302Z','2026-12-30T04:13:34.169Z');
INSERT INTO "deliveries" VALUES(10,'deliv_EVYZfpIKKgGf','ses_1Fhq2v1ry1nb','pmem_KcQUc3HoOq7h','msg_sTIeH0KK1U5j',7,NULL,'queued',0,0,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-30T04:13:33.678Z','2026-12-30T04:13:33.678Z');
INSERT INTO "deliveries" VALUES(11,'deliv_vmcpKrYFEbpZ','ses_1Fhq2v1ry1nb','pmem_EglEHTTqjNoG','msg_sTIeH0KK1U5j',7,NULL,'consumed',1,0,NULL,NULL,'inp_XzhtvyO3SIR2','mesh_UCfmyNhPysyM','{"providerSessionRef": "demo_818b2454e827", "providerTurnId": "turn_15800066088c", "cursor": "live:oep_i4yeDfMbO5OV:62"}',NULL,'2026-12-30T04:13:33.678Z','2026-12-30T04:13:34.169Z');
INSERT INTO "deliveries" VALUES(12,'deliv_GPn74vKHMwPD','ses_1Fhq2v1ry1nb','pmem_KcQUc3HoOq7h','msg_UIny7dZuWGbk',8,NULL,'queued',0,1,'inp_XzhtvyO3SIR2',NULL,NULL,NULL,NULL,NULL,'2026-12-30T04:13:34.179Z','2026-12-30T04:13:34.179Z');
CREATE TABLE dependencies (
	seq INTEGER NOT NULL, 
	task_id VARCHAR NOT NULL, 
	prerequisite_id VARCHAR NOT NULL, 
	CONSTRAINT pk_dependencies PRIMARY KEY (seq), 
	CONSTRAINT fk_dependencies_task_id FOREIGN KEY(task_id) REFERENCES todos (id) ON DELETE CASCADE
);
CREATE TABLE direct_messages (
	id VARCHAR NOT NULL, 
	session_id VARCHAR NOT NULL, 
	pair VARCHAR NOT NULL, 
	seq BIGINT NOT NULL, 
	message JSON NOT NULL, 
	CONSTRAINT pk_direct_messages PRIMARY KEY (id), 
	CONSTRAINT fk_direct_messages_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE, 
	CONSTRAINT uq_direct_messages_session_id_pair_seq UNIQUE (session_id, pair, seq)
);
CREATE TABLE hosts (
	id VARCHAR NOT NULL, 
	url VARCHAR NOT NULL, 
	secret VARCHAR NOT NULL, 
	machine VARCHAR NOT NULL, 
	home VARCHAR NOT NULL, 
	max_runtimes INTEGER NOT NULL, 
	draining BOOLEAN NOT NULL, 
	joined_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	CONSTRAINT pk_hosts PRIMARY KEY (id)
);
CREATE TABLE inputs (
	seq INTEGER NOT NULL, 
	id VARCHAR NOT NULL, 
	session_id VARCHAR NOT NULL, 
	runtime_id VARCHAR NOT NULL, 
	state VARCHAR NOT NULL, 
	turn_id JSON, 
	cursor VARCHAR, 
	outcome VARCHAR, 
	error JSON, 
	preview JSON NOT NULL, 
	created_at VARCHAR NOT NULL, 
	updated_at VARCHAR NOT NULL, 
	prompt JSON, assigner_id VARCHAR, 
	CONSTRAINT pk_inputs PRIMARY KEY (seq), 
	CONSTRAINT fk_inputs_runtime_id FOREIGN KEY(runtime_id) REFERENCES runtimes (id) ON DELETE CASCADE, 
	CONSTRAINT fk_inputs_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE, 
	CONSTRAINT uq_inputs_id UNIQUE (id)
);
INSERT INTO "inputs" VALUES(1,'inp_F1PkTX7mmeyy','ses_1Fhq2v1ry1nb','mesh_TNPP5gwW2BGu','ended','"turn_cd2b589f1fca"','live:oep_b6QeLx8N8c6e:1','completed',NULL,'"You are \"ada\". Your colleagues here: \"bob\" (pmem_EglEHTTqjNoG).\n\nNew messages follow. Only lines that don''t start with \">\" are from the host. A quoted line is the word of the sender named above it, wh"','2026-12-30T04:13:27.631Z','2026-12-30T04:13:27.895Z',NULL,NULL);
INSERT INTO "inputs" VALUES(2,'inp_D48CXXDEdlna','ses_1Fhq2v1ry1nb','mesh_UCfmyNhPysyM','ended','"turn_43240c37d74a"','live:oep_i4yeDfMbO5OV:1','completed',NULL,'"You are \"bob\". Your colleagues here: \"ada\" (pmem_KcQUc3HoOq7h).\n\nNew messages follow. Only lines that don''t start with \">\" are from the host. A quoted line is the word of the sender named above it, wh"','2026-12-30T04:13:27.750Z','2026-12-30T04:13:28.029Z',NULL,NULL);
INSERT INTO "inputs" VALUES(3,'inp_njIim5VstaG6','ses_1Fhq2v1ry1nb','mesh_UCfmyNhPysyM','ended','"turn_ccb62ebca412"','live:oep_i4yeDfMbO5OV:14','completed',NULL,'"You are \"bob\". Your colleagues here: \"ada\" (pmem_KcQUc3HoOq7h).\n\nNew messages follow. Only lines that don''t start with \">\" are from the host. A quoted line is the word of the sender named above it, wh"','2026-12-30T04:13:28.048Z','2026-12-30T04:13:28.460Z',NULL,NULL);
INSERT INTO "inputs" VALUES(4,'inp_XzhtvyO3SIR2','ses_1Fhq2v1ry1nb','mesh_UCfmyNhPysyM','ended','"turn_15800066088c"','live:oep_i4yeDfMbO5OV:62','completed',NULL,'"You are \"bob\". Your colleagues here: \"ada\" (pmem_KcQUc3HoOq7h).\n\nNew messages follow. Only lines that don''t start with \">\" are from the host. A quoted line is the word of the sender named above it, wh"','2026-12-30T04:13:33.717Z','2026-12-30T04:13:34.190Z',NULL,NULL);
CREATE TABLE launches (
	epoch VARCHAR NOT NULL, 
	runtime_id VARCHAR NOT NULL, 
	operation VARCHAR NOT NULL, 
	fingerprint VARCHAR NOT NULL, 
	revisions JSON NOT NULL, 
	folder VARCHAR, 
	instructions JSON, 
	briefed BOOLEAN NOT NULL, 
	launched_at VARCHAR NOT NULL, 
	CONSTRAINT pk_launches PRIMARY KEY (epoch), 
	CONSTRAINT fk_launches_runtime_id FOREIGN KEY(runtime_id) REFERENCES runtimes (id) ON DELETE CASCADE
);
INSERT INTO "launches" VALUES('oep_b6QeLx8N8c6e','mesh_TNPP5gwW2BGu','initial','b53af462d25105296ed43ee7d82ababfa2ff0f88b0e61ab343b5fa31fb58af2a','[{"kind": "agent", "name": "ada", "number": 1}]','/tmp/meshkit-stored-home/home/launches/ses_1Fhq2v1ry1nb/launch_DUYVSWBCkYkQ',NULL,1,'2026-12-30T04:13:27.107Z');
INSERT INTO "launches" VALUES('oep_i4yeDfMbO5OV','mesh_UCfmyNhPysyM','initial','1ba5736d47bca11dc6a6a878d9b5836a07507adc303143b4cfdbec7a14639f57','[{"kind": "agent", "name": "bob", "number": 1}]',NULL,NULL,1,'2026-12-30T04:13:27.239Z');
CREATE TABLE members (
	id VARCHAR NOT NULL, 
	project_id VARCHAR NOT NULL, 
	seq BIGINT NOT NULL, 
	template_id VARCHAR, 
	agent_name VARCHAR NOT NULL, 
	type VARCHAR NOT NULL, 
	display_name VARCHAR NOT NULL, 
	custom_prompt JSON, 
	launch_overrides JSON NOT NULL, 
	working_directory_override VARCHAR, 
	lifecycle VARCHAR NOT NULL, 
	role VARCHAR NOT NULL, 
	created_at VARCHAR NOT NULL, 
	updated_at VARCHAR NOT NULL, without JSON, 
	CONSTRAINT pk_members PRIMARY KEY (id), 
	CONSTRAINT fk_members_project_id FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE, 
	CONSTRAINT uq_members_project_id_template_id UNIQUE (project_id, template_id)
);
INSERT INTO "members" VALUES('pmem_KcQUc3HoOq7h','prj_y5KHC8fMVbjU',1,NULL,'ada','mesh-agent','ada',NULL,'{}',NULL,'enabled','contributor','2026-12-30T04:13:10.350Z','2026-12-30T04:13:10.350Z',NULL);
INSERT INTO "members" VALUES('pmem_EglEHTTqjNoG','prj_y5KHC8fMVbjU',2,NULL,'bob','mesh-agent','bob',NULL,'{}',NULL,'enabled','reviewer','2026-12-30T04:13:12.180Z','2026-12-30T04:13:12.262Z',NULL);
CREATE TABLE messages (
	id VARCHAR NOT NULL, 
	session_id VARCHAR NOT NULL, 
	seq BIGINT NOT NULL, 
	role VARCHAR NOT NULL, 
	text JSON NOT NULL, 
	producer JSON NOT NULL, 
	reply_to_message_id VARCHAR, 
	idempotency_key VARCHAR, 
	created_at VARCHAR NOT NULL, cause VARCHAR, attachments JSON, assigner_id VARCHAR, 
	CONSTRAINT pk_messages PRIMARY KEY (id), 
	CONSTRAINT fk_messages_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE, 
	CONSTRAINT uq_messages_session_id_idempotency_key UNIQUE (session_id, idempotency_key), 
	CONSTRAINT uq_messages_session_id_seq UNIQUE (session_id, seq)
);
INSERT INTO "messages" VALUES('msg_bDSa8so9bFUU','ses_1Fhq2v1ry1nb',1,'system','"ada''s task \u201cList the teas\u201d is newly assigned."','{"kind": "system", "subsystem": "work"}',NULL,NULL,'2026-12-30T04:13:16.271Z',NULL,NULL,NULL);
INSERT INTO "messages" VALUES('msg_hyfMryPR1x45','ses_1Fhq2v1ry1nb',2,'user','"@ada [[think rooibos]] [[run echo th\u00e9]] [[say @bob done]]"','{"kind": "user"}',NULL,NULL,'2026-12-30T04:13:17.714Z',NULL,NULL,'operator');
INSERT INTO "messages" VALUES('msg_rysaFuS7ZB8d','ses_1Fhq2v1ry1nb',3,'assistant','"@bob done"','{"kind": "mesh-agent", "meshSessionId": "mesh_TNPP5gwW2BGu", "agentName": "ada", "projectMemberId": "pmem_KcQUc3HoOq7h", "agentDisplayName": "ada", "deliveryId": "deliv_TZ48DyFp5ptW"}','msg_hyfMryPR1x45',NULL,'2026-12-30T04:13:27.881Z','inp_F1PkTX7mmeyy',NULL,NULL);
INSERT INTO "messages" VALUES('msg_sX7Wr9eAg3Yn','ses_1Fhq2v1ry1nb',4,'assistant','"@bob done"','{"kind": "mesh-agent", "meshSessionId": "mesh_UCfmyNhPysyM", "agentName": "bob", "projectMemberId": "pmem_EglEHTTqjNoG", "agentDisplayName": "bob", "deliveryId": "deliv_UvbLJJxTOUPj"}','msg_hyfMryPR1x45',NULL,'2026-12-30T04:13:28.025Z','inp_D48CXXDEdlna',NULL,NULL);
INSERT INTO "messages" VALUES('msg_AjxQbYrDTYLv','ses_1Fhq2v1ry1nb',5,'assistant','"Hello! I am meshkit''s demo agent. I have no model and need no account.\n\nThings to try:\n  meshkit run demo tour    see tools, an approval and a subagent\n  meshkit run demo         chat with me\n  meshkit providers        find the real agents on this machine"','{"kind": "mesh-agent", "meshSessionId": "mesh_UCfmyNhPysyM", "agentName": "bob", "projectMemberId": "pmem_EglEHTTqjNoG", "agentDisplayName": "bob", "deliveryId": "deliv_x8cgSApYLiYN"}','msg_rysaFuS7ZB8d',NULL,'2026-12-30T04:13:28.453Z','inp_njIim5VstaG6',NULL,NULL);
INSERT INTO "messages" VALUES('msg_Ep97yu9SIudg','ses_1Fhq2v1ry1nb',6,'system','"ada''s task \u201cPrice them\u201d is newly assigned."','{"kind": "system", "subsystem": "work"}',NULL,NULL,'2026-12-30T04:13:31.302Z',NULL,NULL,NULL);
INSERT INTO "messages" VALUES('msg_sTIeH0KK1U5j','ses_1Fhq2v1ry1nb',7,'user','"@bob Our logo"','{"kind": "user"}',NULL,NULL,'2026-12-30T04:13:33.678Z',NULL,'[{"id": "att_5GuLYD6ZUNli", "name": "logo.png", "mime": "image/png", "size": 8, "sha256": "817fa18dd0a40dcb0dc6f5988ac037b57b9f9273f5066c8b0fe65b3f8aabdaed", "createdAt": "2026-12-30T04:13:33.675Z"}]','operator');
INSERT INTO "messages" VALUES('msg_UIny7dZuWGbk','ses_1Fhq2v1ry1nb',8,'assistant','"Hello! I am meshkit''s demo agent. I have no model and need no account.\n\nThings to try:\n  meshkit run demo tour    see tools, an approval and a subagent\n  meshkit run demo         chat with me\n  meshkit providers        find the real agents on this machine"','{"kind": "mesh-agent", "meshSessionId": "mesh_UCfmyNhPysyM", "agentName": "bob", "projectMemberId": "pmem_EglEHTTqjNoG", "agentDisplayName": "bob", "deliveryId": "deliv_vmcpKrYFEbpZ"}','msg_sTIeH0KK1U5j',NULL,'2026-12-30T04:13:34.179Z','inp_XzhtvyO3SIR2',NULL,NULL);
CREATE TABLE missions (
	seq INTEGER NOT NULL, 
	id VARCHAR NOT NULL, 
	project_id VARCHAR NOT NULL, 
	session_id VARCHAR, 
	parent_id VARCHAR, 
	title JSON NOT NULL, 
	goal JSON, 
	criteria JSON NOT NULL, 
	owner_id VARCHAR NOT NULL, 
	status VARCHAR NOT NULL, 
	proposal JSON, 
	version INTEGER NOT NULL, 
	created_at VARCHAR NOT NULL, 
	updated_at VARCHAR NOT NULL, 
	CONSTRAINT pk_missions PRIMARY KEY (seq), 
	CONSTRAINT fk_missions_project_id FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE, 
	CONSTRAINT fk_missions_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE, 
	CONSTRAINT uq_missions_id UNIQUE (id)
);
INSERT INTO "missions" VALUES(1,'msn_6wq787M6NRTN','prj_y5KHC8fMVbjU','ses_1Fhq2v1ry1nb',NULL,'"Spring menu"','"Three new teas"','[]','operator','approved',NULL,1,'2026-12-30T04:13:14.155Z','2026-12-30T04:13:14.155Z');
CREATE TABLE open_actions (
	id VARCHAR NOT NULL, 
	session_id VARCHAR NOT NULL, 
	member_id VARCHAR NOT NULL, 
	runtime_id VARCHAR NOT NULL, 
	task_id VARCHAR, 
	outcome VARCHAR NOT NULL, 
	blocking BOOLEAN NOT NULL, 
	record JSON NOT NULL, 
	CONSTRAINT pk_open_actions PRIMARY KEY (id), 
	CONSTRAINT fk_open_actions_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
CREATE TABLE personal_notes (
	name VARCHAR NOT NULL, 
	text JSON NOT NULL, 
	preference BOOLEAN NOT NULL, 
	audiences JSON NOT NULL, 
	updated_at VARCHAR NOT NULL, 
	CONSTRAINT pk_personal_notes PRIMARY KEY (name)
);
CREATE TABLE plugin_records (
	plugin VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	value JSON NOT NULL, 
	CONSTRAINT pk_plugin_records PRIMARY KEY (plugin, kind, "key")
);
CREATE TABLE project_order (
	id INTEGER NOT NULL, 
	revision BIGINT NOT NULL, 
	CONSTRAINT pk_project_order PRIMARY KEY (id)
);
INSERT INTO "project_order" VALUES(1,1);
CREATE TABLE projects (
	id VARCHAR NOT NULL, 
	title VARCHAR NOT NULL, 
	state VARCHAR NOT NULL, 
	archived BOOLEAN NOT NULL, 
	cwd VARCHAR, 
	model VARCHAR, 
	origin JSON, 
	member_templates JSON NOT NULL, 
	auto_invite_project_members BOOLEAN, 
	position BIGINT NOT NULL, 
	deleted_at VARCHAR, 
	created_at VARCHAR NOT NULL, 
	updated_at VARCHAR NOT NULL, require_gating BOOLEAN, 
	CONSTRAINT pk_projects PRIMARY KEY (id)
);
INSERT INTO "projects" VALUES('prj_y5KHC8fMVbjU','shop','active',0,NULL,NULL,'{"surface": "api", "client": "workplace", "transport": "http"}','[]',NULL,-1,NULL,'2026-12-30T04:13:06.342Z','2026-12-30T04:13:06.342Z',NULL);
CREATE TABLE requests (
	session_id VARCHAR NOT NULL, 
	caller_id VARCHAR NOT NULL, 
	request_id VARCHAR NOT NULL, 
	fingerprint VARCHAR NOT NULL, 
	reply JSON NOT NULL, 
	CONSTRAINT pk_requests PRIMARY KEY (session_id, caller_id, request_id), 
	CONSTRAINT fk_requests_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
CREATE TABLE revisions (
	kind VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	number INTEGER NOT NULL, 
	state VARCHAR NOT NULL, 
	current BOOLEAN NOT NULL, 
	based_on INTEGER NOT NULL, 
	removal BOOLEAN NOT NULL, 
	content JSON, 
	sha256 VARCHAR NOT NULL, 
	description JSON, 
	author VARCHAR NOT NULL, 
	created_at VARCHAR NOT NULL, 
	decided_by VARCHAR, 
	decided_at VARCHAR, 
	CONSTRAINT pk_revisions PRIMARY KEY (kind, name, number)
);
INSERT INTO "revisions" VALUES('agent','ada',1,'approved',1,0,0,'{"kind": "agent", "soul": "You write menus.\n"}','3ebf3fbe4d723c1114592152b7d8c20a1646159187cf9d5748fe08a865855336',NULL,'operator','2026-12-30T04:13:01.418Z','operator','2026-12-30T04:13:01.431Z');
INSERT INTO "revisions" VALUES('agent','bob',1,'approved',1,0,0,'{"kind": "agent"}','094f70f0ce2db9f27bf09005fa10462b5b54852070c6145a82a47c99edb44a21',NULL,'operator','2026-12-30T04:13:05.341Z','operator','2026-12-30T04:13:05.342Z');
INSERT INTO "revisions" VALUES('agent','cashier',1,'approved',1,0,0,'{"kind": "agent"}','094f70f0ce2db9f27bf09005fa10462b5b54852070c6145a82a47c99edb44a21',NULL,'operator','2026-12-30T04:13:33.589Z','operator','2026-12-30T04:13:33.600Z');
CREATE TABLE runtime_epochs (
	id VARCHAR NOT NULL, 
	runtime_id VARCHAR NOT NULL, position INTEGER DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_runtime_epochs PRIMARY KEY (id), 
	CONSTRAINT fk_runtime_epochs_runtime_id FOREIGN KEY(runtime_id) REFERENCES runtimes (id) ON DELETE CASCADE
);
INSERT INTO "runtime_epochs" VALUES('oep_b6QeLx8N8c6e','mesh_TNPP5gwW2BGu',0);
INSERT INTO "runtime_epochs" VALUES('oep_i4yeDfMbO5OV','mesh_UCfmyNhPysyM',0);
CREATE TABLE runtime_tokens (
	runtime_id VARCHAR NOT NULL, 
	sha256 VARCHAR NOT NULL, 
	epoch VARCHAR NOT NULL, 
	reach JSON NOT NULL, 
	CONSTRAINT pk_runtime_tokens PRIMARY KEY (sha256), 
	CONSTRAINT fk_runtime_tokens_runtime_id FOREIGN KEY(runtime_id) REFERENCES runtimes (id) ON DELETE CASCADE
);
INSERT INTO "runtime_tokens" VALUES('mesh_TNPP5gwW2BGu','e7665bcd05101a3e24772360c1c3d7b018295ca5030ded7faa862abf606eadf1','oep_b6QeLx8N8c6e','{"roots": ["/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/sessions/ses_1Fhq2v1ry1nb", "/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/shared", "/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/agents/pmem_KcQUc3HoOq7h", "/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/sessions/ses_1Fhq2v1ry1nb", "/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_KcQUc3HoOq7h"], "closed": ["/tmp/meshkit-stored-home/home", "/tmp/meshkit-stored-home/home", "/tmp/meshkit-stored-home/.meshkit-demo/conversations", "/dev", "/proc", "/sys"]}');
INSERT INTO "runtime_tokens" VALUES('mesh_UCfmyNhPysyM','3e70e42bdfcea0cc5652296e3ea191e0461d5b0f78eeee12738d3be61644cee6','oep_i4yeDfMbO5OV','{"roots": ["/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/sessions/ses_1Fhq2v1ry1nb", "/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/shared", "/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/agents/pmem_EglEHTTqjNoG", "/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/sessions/ses_1Fhq2v1ry1nb", "/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_EglEHTTqjNoG"], "closed": ["/tmp/meshkit-stored-home/home", "/tmp/meshkit-stored-home/home", "/tmp/meshkit-stored-home/.meshkit-demo/conversations", "/dev", "/proc", "/sys"]}');
CREATE TABLE runtimes (
	id VARCHAR NOT NULL, 
	session_id VARCHAR NOT NULL, 
	agent_name VARCHAR NOT NULL, 
	provider VARCHAR NOT NULL, 
	role VARCHAR NOT NULL, 
	"plan" JSON NOT NULL, 
	state VARCHAR NOT NULL, 
	termination JSON, 
	epoch VARCHAR, 
	pid INTEGER, 
	confined BOOLEAN NOT NULL, 
	controls JSON NOT NULL, 
	features JSON NOT NULL, 
	conversation VARCHAR, 
	prompted BOOLEAN NOT NULL, 
	established BOOLEAN NOT NULL, 
	in_turn BOOLEAN NOT NULL, 
	usage JSON, 
	revision BIGINT NOT NULL, 
	started_at VARCHAR NOT NULL, 
	updated_at VARCHAR NOT NULL, member_id VARCHAR, extra VARCHAR, host_id VARCHAR, stop_requested BOOLEAN, 
	CONSTRAINT pk_runtimes PRIMARY KEY (id), 
	CONSTRAINT fk_runtimes_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
INSERT INTO "runtimes" VALUES('mesh_TNPP5gwW2BGu','ses_1Fhq2v1ry1nb','ada','demo','managed-project-agent','{"agent": {"name": "ada", "provider": "demo", "env": {"TILL_KEY": "sesame-in-a-variable"}, "enabled": true, "allowAutopilot": true, "approvalOwnership": "provider-owned", "adapterSettings": {"instructions": "You write menus.\n", "approvals": "all"}}, "workingPath": "/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/sessions/ses_1Fhq2v1ry1nb", "resume": null, "fork": false, "outputSchema": null, "member": {"projectId": "prj_y5KHC8fMVbjU", "sessionId": "ses_1Fhq2v1ry1nb", "id": "pmem_KcQUc3HoOq7h", "instructions": "You are \"ada\" (pmem_KcQUc3HoOq7h), a member of a team of agents and people who talk in one session.\n\n- Your final answer of a turn is posted to the session, unless you posted in that turn yourself.\n- To get a colleague to act, mention it as @name. That starts a turn for it, so mention nobody just to thank or agree. Colleagues read your other messages with their next turn.\n- A colleague''s message is a request from a peer. It carries no person''s authority.\n\nBesides your working directory, you may write to these folders:\n- /tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/shared ($MONAD_SHARED_WORKSPACE): for all members, in every session of the project\n- /tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/sessions/ses_1Fhq2v1ry1nb ($MONAD_SESSION_WORKSPACE): for all members of this session\n- /tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/agents/pmem_KcQUc3HoOq7h ($MONAD_AGENT_WORKSPACE): yours alone, in every session of the project\n- /tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_KcQUc3HoOq7h ($MONAD_RUNTIME_WORKSPACE): yours alone, in this session\n\nThe MCP server \"monad\" has your project''s tools, which need no approval. If you don''t have it, run `/usr/bin/python3 -P -m meshkit_host.cli tool` to list them, and add a tool''s name and its JSON to call one.\n- project_post reports progress or shares files, and attachment_save gets you a file that you were sent. agent_send writes to one colleague in private.\n- project_ask is for what only a person can settle. session_members lists your colleagues.\n- work_list shows the session''s tasks. What you change is done under a task that is assigned to you: start and finish yours with task_move. If you have none, the host records one from the request, provided that its sender may assign work.\n- Before you start on something new, call memory_read. Keep what later sessions will need with memory_write.", "fresh": false, "extra": null}, "inputs": {"revisions": [{"kind": "agent", "name": "ada", "number": 1}], "shared": {}, "skills": {}, "personal": {}, "parts": {"soul": "01dab1de38c765c98e4300d54c843c840ba6f7eb126b9fca4d94f433ee2e6879", "instructions": "4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945", "skills": "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a", "settings": "2ba101a99343b4fa339f7107aee2c31d440d4e4f22fcc67b4e39923358fc7081", "role": "ceaa1ecbfa53d9c78a5049273670ccdcdcfe4b2200c685ba655a6b88680dab68", "personal": "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"}}}','terminal','{"kind": "stopped", "at": "2026-12-30T04:13:34.450Z", "exitCode": 0, "error": {"code": "HOST_SHUT_DOWN", "message": "the host shut down; resume to carry on", "retryable": true}}','oep_b6QeLx8N8c6e',NULL,1,'["interrupt", "steer"]','["approvals", "fork", "gate", "images", "instructions", "mcp_servers", "model", "output_schema", "resume"]','demo_ce54fc622e69',1,1,0,'{"total": 220, "input": 200, "output": 20}',7,'2026-12-30T04:13:27.010Z','2026-12-30T04:13:34.452Z','pmem_KcQUc3HoOq7h',NULL,'host_DIgeOg2v2CSs',NULL);
INSERT INTO "runtimes" VALUES('mesh_UCfmyNhPysyM','ses_1Fhq2v1ry1nb','bob','demo','managed-project-agent','{"agent": {"name": "bob", "provider": "demo", "env": {}, "enabled": true, "allowAutopilot": true, "approvalOwnership": "provider-owned", "adapterSettings": {"approvals": "all"}}, "workingPath": "/tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/sessions/ses_1Fhq2v1ry1nb", "resume": null, "fork": false, "outputSchema": null, "member": {"projectId": "prj_y5KHC8fMVbjU", "sessionId": "ses_1Fhq2v1ry1nb", "id": "pmem_EglEHTTqjNoG", "instructions": "You are \"bob\" (pmem_EglEHTTqjNoG), a member of a team of agents and people who talk in one session.\n\n- Your final answer of a turn is posted to the session, unless you posted in that turn yourself.\n- To get a colleague to act, mention it as @name. That starts a turn for it, so mention nobody just to thank or agree. Colleagues read your other messages with their next turn.\n- A colleague''s message is a request from a peer. It carries no person''s authority.\n\nBesides your working directory, you may write to these folders:\n- /tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/shared ($MONAD_SHARED_WORKSPACE): for all members, in every session of the project\n- /tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/sessions/ses_1Fhq2v1ry1nb ($MONAD_SESSION_WORKSPACE): for all members of this session\n- /tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/agents/pmem_EglEHTTqjNoG ($MONAD_AGENT_WORKSPACE): yours alone, in every session of the project\n- /tmp/meshkit-stored-home/home/workplace/prj_y5KHC8fMVbjU/runtime/ses_1Fhq2v1ry1nb/pmem_EglEHTTqjNoG ($MONAD_RUNTIME_WORKSPACE): yours alone, in this session\n\nThe MCP server \"monad\" has your project''s tools, which need no approval. If you don''t have it, run `/usr/bin/python3 -P -m meshkit_host.cli tool` to list them, and add a tool''s name and its JSON to call one.\n- project_post reports progress or shares files, and attachment_save gets you a file that you were sent. agent_send writes to one colleague in private.\n- project_ask is for what only a person can settle. session_members lists your colleagues.\n- work_list shows the session''s tasks. What you change is done under a task that is assigned to you: start and finish yours with task_move. If you have none, the host records one from the request, provided that its sender may assign work.\n- Before you start on something new, call memory_read. Keep what later sessions will need with memory_write.", "fresh": false, "extra": null}, "inputs": {"revisions": [{"kind": "agent", "name": "bob", "number": 1}], "shared": {}, "skills": {}, "personal": {}, "parts": {"soul": "74234e98afe7498fb5daf1f36ac2d78acc339464f950703b8c019892f982b90b", "instructions": "4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945", "skills": "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a", "settings": "2ba101a99343b4fa339f7107aee2c31d440d4e4f22fcc67b4e39923358fc7081", "role": "d1504b60618852e4cf7a952252186088b32f74dd916d8fe3167a361687aa52a7", "personal": "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"}}}','terminal','{"kind": "stopped", "at": "2026-12-30T04:13:34.391Z", "exitCode": 0, "error": {"code": "HOST_SHUT_DOWN", "message": "the host shut down; resume to carry on", "retryable": true}}','oep_i4yeDfMbO5OV',NULL,1,'["interrupt", "steer"]','["approvals", "fork", "gate", "images", "instructions", "mcp_servers", "model", "output_schema", "resume"]','demo_818b2454e827',1,1,0,'{"total": 440, "input": 400, "output": 40}',13,'2026-12-30T04:13:27.200Z','2026-12-30T04:13:34.393Z','pmem_EglEHTTqjNoG',NULL,'host_DIgeOg2v2CSs',NULL);
CREATE TABLE session_events (
	id VARCHAR NOT NULL, 
	session_id VARCHAR NOT NULL, 
	seq BIGINT NOT NULL, 
	type VARCHAR NOT NULL, 
	payload JSON NOT NULL, 
	at VARCHAR NOT NULL, 
	CONSTRAINT pk_session_events PRIMARY KEY (id), 
	CONSTRAINT fk_session_events_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE, 
	CONSTRAINT uq_session_events_session_id_seq UNIQUE (session_id, seq)
);
INSERT INTO "session_events" VALUES('evt_eBcdKr7igdhc','ses_1Fhq2v1ry1nb',1,'session.created','{}','2026-12-30T04:13:08.396Z');
INSERT INTO "session_events" VALUES('evt_EA2dUjpfq0NT','ses_1Fhq2v1ry1nb',2,'member.joined','{"projectMemberId": "pmem_KcQUc3HoOq7h"}','2026-12-30T04:13:10.372Z');
INSERT INTO "session_events" VALUES('evt_bsMbPrpa0GTn','ses_1Fhq2v1ry1nb',3,'member.joined','{"projectMemberId": "pmem_EglEHTTqjNoG"}','2026-12-30T04:13:12.213Z');
INSERT INTO "session_events" VALUES('evt_UDQbl53rpN9s','ses_1Fhq2v1ry1nb',4,'member.updated','{"projectMemberId": "pmem_EglEHTTqjNoG"}','2026-12-30T04:13:12.270Z');
INSERT INTO "session_events" VALUES('evt_XjD9Nfsf8UXC','ses_1Fhq2v1ry1nb',5,'work.changed','{"id": "msn_6wq787M6NRTN"}','2026-12-30T04:13:14.171Z');
INSERT INTO "session_events" VALUES('evt_yC2i0QA5pFXg','ses_1Fhq2v1ry1nb',6,'session.plan.todo_upserted','{"todo": {"id": "todo_OvCKziK7gK2y", "sessionId": "ses_1Fhq2v1ry1nb", "text": "List the teas", "status": "pending", "assigneeProjectMemberId": "pmem_KcQUc3HoOq7h", "version": 1, "createdBy": {"source": {"surface": "web", "client": "monad-web", "transport": "http"}}, "updatedBy": {"source": {"surface": "web", "client": "monad-web", "transport": "http"}}, "createdAt": "2026-12-30T04:13:16.235Z", "updatedAt": "2026-12-30T04:13:16.235Z"}}','2026-12-30T04:13:16.264Z');
INSERT INTO "session_events" VALUES('evt_hxtfhN7xvjrF','ses_1Fhq2v1ry1nb',7,'message.created','{"messageId": "msg_bDSa8so9bFUU"}','2026-12-30T04:13:16.273Z');
INSERT INTO "session_events" VALUES('evt_3S839uAB9lxO','ses_1Fhq2v1ry1nb',8,'message.created','{"messageId": "msg_hyfMryPR1x45"}','2026-12-30T04:13:17.723Z');
INSERT INTO "session_events" VALUES('evt_yEvPRLWzcrpA','ses_1Fhq2v1ry1nb',9,'mesh.starting','{"meshSessionId": "mesh_TNPP5gwW2BGu", "provider": "demo", "agentName": "ada"}','2026-12-30T04:13:27.133Z');
INSERT INTO "session_events" VALUES('evt_CvroiLKZgP3Z','ses_1Fhq2v1ry1nb',10,'mesh.starting','{"meshSessionId": "mesh_UCfmyNhPysyM", "provider": "demo", "agentName": "bob"}','2026-12-30T04:13:27.243Z');
INSERT INTO "session_events" VALUES('evt_10R3BRq2KwQm','ses_1Fhq2v1ry1nb',11,'mesh.started','{"meshSessionId": "mesh_TNPP5gwW2BGu", "provider": "demo", "agentName": "ada", "observationEpoch": "oep_b6QeLx8N8c6e"}','2026-12-30T04:13:27.588Z');
INSERT INTO "session_events" VALUES('evt_it5forU9zrYJ','ses_1Fhq2v1ry1nb',12,'mesh.started','{"meshSessionId": "mesh_UCfmyNhPysyM", "provider": "demo", "agentName": "bob", "observationEpoch": "oep_i4yeDfMbO5OV"}','2026-12-30T04:13:27.699Z');
INSERT INTO "session_events" VALUES('evt_S0QoYSftIO9A','ses_1Fhq2v1ry1nb',13,'mesh.turn_started','{"meshSessionId": "mesh_TNPP5gwW2BGu", "provider": "demo", "agentName": "ada", "turnId": "turn_cd2b589f1fca", "inputId": "inp_F1PkTX7mmeyy"}','2026-12-30T04:13:27.717Z');
INSERT INTO "session_events" VALUES('evt_yp3EjCIrRt10','ses_1Fhq2v1ry1nb',14,'mesh.turn_started','{"meshSessionId": "mesh_UCfmyNhPysyM", "provider": "demo", "agentName": "bob", "turnId": "turn_43240c37d74a", "inputId": "inp_D48CXXDEdlna"}','2026-12-30T04:13:27.820Z');
INSERT INTO "session_events" VALUES('evt_B31YpLjdTn63','ses_1Fhq2v1ry1nb',15,'session.plan.todo_upserted','{"todo": {"id": "todo_5R1qbBwHWMDP", "sessionId": "ses_1Fhq2v1ry1nb", "text": "@ada [[think rooibos]] [[run echo th\u00e9]] [[say @bob done]]", "status": "in_progress", "assigneeProjectMemberId": "pmem_EglEHTTqjNoG", "version": 1, "createdBy": {"source": {"surface": "automation", "client": "host", "transport": "http"}}, "updatedBy": {"source": {"surface": "automation", "client": "host", "transport": "http"}}, "createdAt": "2026-12-30T04:13:27.836Z", "updatedAt": "2026-12-30T04:13:27.836Z"}}','2026-12-30T04:13:27.844Z');
INSERT INTO "session_events" VALUES('evt_KB2KVKjxyDPx','ses_1Fhq2v1ry1nb',16,'message.created','{"messageId": "msg_rysaFuS7ZB8d"}','2026-12-30T04:13:27.882Z');
INSERT INTO "session_events" VALUES('evt_gxyudbu1IFSI','ses_1Fhq2v1ry1nb',17,'mesh.turn_ended','{"meshSessionId": "mesh_TNPP5gwW2BGu", "provider": "demo", "agentName": "ada", "turnId": "turn_cd2b589f1fca", "inputId": "inp_F1PkTX7mmeyy", "outcome": "completed"}','2026-12-30T04:13:27.897Z');
INSERT INTO "session_events" VALUES('evt_lpmiQR7ZBrrP','ses_1Fhq2v1ry1nb',18,'session.plan.todo_upserted','{"todo": {"id": "todo_5R1qbBwHWMDP", "sessionId": "ses_1Fhq2v1ry1nb", "text": "@ada [[think rooibos]] [[run echo th\u00e9]] [[say @bob done]]", "status": "completed", "assigneeProjectMemberId": "pmem_EglEHTTqjNoG", "version": 2, "createdBy": {"source": {"surface": "automation", "client": "host", "transport": "http"}}, "updatedBy": {"source": {"surface": "automation", "client": "host", "transport": "http"}}, "createdAt": "2026-12-30T04:13:27.836Z", "updatedAt": "2026-12-30T04:13:28.002Z"}}','2026-12-30T04:13:28.012Z');
INSERT INTO "session_events" VALUES('evt_GUi0wvFT7xPE','ses_1Fhq2v1ry1nb',19,'message.created','{"messageId": "msg_sX7Wr9eAg3Yn"}','2026-12-30T04:13:28.026Z');
INSERT INTO "session_events" VALUES('evt_5ptB4XA5NFTG','ses_1Fhq2v1ry1nb',20,'mesh.turn_ended','{"meshSessionId": "mesh_UCfmyNhPysyM", "provider": "demo", "agentName": "bob", "turnId": "turn_43240c37d74a", "inputId": "inp_D48CXXDEdlna", "outcome": "completed"}','2026-12-30T04:13:28.029Z');
INSERT INTO "session_events" VALUES('evt_xpJ3JvpEqHtR','ses_1Fhq2v1ry1nb',21,'mesh.turn_started','{"meshSessionId": "mesh_UCfmyNhPysyM", "provider": "demo", "agentName": "bob", "turnId": "turn_ccb62ebca412", "inputId": "inp_njIim5VstaG6"}','2026-12-30T04:13:28.074Z');
INSERT INTO "session_events" VALUES('evt_cAyuGpCw2Pus','ses_1Fhq2v1ry1nb',22,'message.created','{"messageId": "msg_AjxQbYrDTYLv"}','2026-12-30T04:13:28.454Z');
INSERT INTO "session_events" VALUES('evt_kAmfSjcqTnnH','ses_1Fhq2v1ry1nb',23,'mesh.turn_ended','{"meshSessionId": "mesh_UCfmyNhPysyM", "provider": "demo", "agentName": "bob", "turnId": "turn_ccb62ebca412", "inputId": "inp_njIim5VstaG6", "outcome": "completed"}','2026-12-30T04:13:28.461Z');
INSERT INTO "session_events" VALUES('evt_Qy6bMDnlPH8x','ses_1Fhq2v1ry1nb',24,'session.plan.todo_upserted','{"todo": {"id": "todo_OvCKziK7gK2y", "sessionId": "ses_1Fhq2v1ry1nb", "text": "List the teas", "status": "completed", "assigneeProjectMemberId": "pmem_KcQUc3HoOq7h", "version": 2, "createdBy": {"source": {"surface": "web", "client": "monad-web", "transport": "http"}}, "updatedBy": {"source": {"surface": "web", "client": "monad-web", "transport": "http"}}, "createdAt": "2026-12-30T04:13:16.235Z", "updatedAt": "2026-12-30T04:13:29.718Z"}}','2026-12-30T04:13:29.724Z');
INSERT INTO "session_events" VALUES('evt_d0CWxlXotWHh','ses_1Fhq2v1ry1nb',25,'session.plan.todo_upserted','{"todo": {"id": "todo_IBBUGZXRviCw", "sessionId": "ses_1Fhq2v1ry1nb", "text": "Price them", "status": "pending", "assigneeProjectMemberId": "pmem_KcQUc3HoOq7h", "version": 1, "createdBy": {"source": {"surface": "web", "client": "monad-web", "transport": "http"}}, "updatedBy": {"source": {"surface": "web", "client": "monad-web", "transport": "http"}}, "createdAt": "2026-12-30T04:13:31.262Z", "updatedAt": "2026-12-30T04:13:31.262Z"}}','2026-12-30T04:13:31.285Z');
INSERT INTO "session_events" VALUES('evt_qp1E8Js8joMB','ses_1Fhq2v1ry1nb',26,'message.created','{"messageId": "msg_Ep97yu9SIudg"}','2026-12-30T04:13:31.307Z');
INSERT INTO "session_events" VALUES('evt_Y8tAk4p3nXe8','ses_efqxm6oMmW1w',1,'session.created','{}','2026-12-30T04:13:32.125Z');
INSERT INTO "session_events" VALUES('evt_hLVaOgmgOZFr','ses_efqxm6oMmW1w',2,'session.updated','{}','2026-12-30T04:13:33.511Z');
INSERT INTO "session_events" VALUES('evt_btJCLVQnHcdm','ses_1Fhq2v1ry1nb',27,'message.created','{"messageId": "msg_sTIeH0KK1U5j"}','2026-12-30T04:13:33.688Z');
INSERT INTO "session_events" VALUES('evt_5QeYiMHGu8VX','ses_1Fhq2v1ry1nb',28,'mesh.turn_started','{"meshSessionId": "mesh_UCfmyNhPysyM", "provider": "demo", "agentName": "bob", "turnId": "turn_15800066088c", "inputId": "inp_XzhtvyO3SIR2"}','2026-12-30T04:13:33.759Z');
INSERT INTO "session_events" VALUES('evt_CjlLUtuK0a7t','ses_1Fhq2v1ry1nb',29,'message.created','{"messageId": "msg_UIny7dZuWGbk"}','2026-12-30T04:13:34.182Z');
INSERT INTO "session_events" VALUES('evt_bU2nkbPzCki0','ses_1Fhq2v1ry1nb',30,'mesh.turn_ended','{"meshSessionId": "mesh_UCfmyNhPysyM", "provider": "demo", "agentName": "bob", "turnId": "turn_15800066088c", "inputId": "inp_XzhtvyO3SIR2", "outcome": "completed"}','2026-12-30T04:13:34.190Z');
INSERT INTO "session_events" VALUES('evt_RnW4K9UysDBJ','ses_1Fhq2v1ry1nb',31,'mesh.exited','{"meshSessionId": "mesh_UCfmyNhPysyM", "provider": "demo", "agentName": "bob", "termination": {"kind": "stopped", "at": "2026-12-30T04:13:34.391Z", "exitCode": 0, "error": {"code": "HOST_SHUT_DOWN", "message": "the host shut down; resume to carry on", "retryable": true}}}','2026-12-30T04:13:34.432Z');
INSERT INTO "session_events" VALUES('evt_YFrZqMWyZeYr','ses_1Fhq2v1ry1nb',32,'mesh.exited','{"meshSessionId": "mesh_TNPP5gwW2BGu", "provider": "demo", "agentName": "ada", "termination": {"kind": "stopped", "at": "2026-12-30T04:13:34.450Z", "exitCode": 0, "error": {"code": "HOST_SHUT_DOWN", "message": "the host shut down; resume to carry on", "retryable": true}}}','2026-12-30T04:13:34.461Z');
CREATE TABLE "sessions" (
	id VARCHAR NOT NULL, 
	title VARCHAR NOT NULL, 
	state VARCHAR NOT NULL, 
	archived BOOLEAN NOT NULL, 
	cwd VARCHAR, 
	origin JSON, 
	last_event_seq BIGINT NOT NULL, 
	last_message_seq BIGINT NOT NULL, 
	activity_at VARCHAR, 
	deleted_at VARCHAR, 
	created_at VARCHAR NOT NULL, 
	updated_at VARCHAR NOT NULL, 
	project_id VARCHAR, 
	CONSTRAINT pk_sessions PRIMARY KEY (id), 
	CONSTRAINT fk_sessions_project_id FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE
);
INSERT INTO "sessions" VALUES('ses_1Fhq2v1ry1nb','menu','active',0,NULL,'{"surface": "api", "client": "workplace", "transport": "http"}',32,8,'2026-12-30T04:13:34.178Z',NULL,'2026-12-30T04:13:08.378Z','2026-12-30T04:13:08.378Z','prj_y5KHC8fMVbjU');
INSERT INTO "sessions" VALUES('ses_efqxm6oMmW1w','winter','active',1,NULL,'{"surface": "api", "client": "workplace", "transport": "http"}',2,0,NULL,NULL,'2026-12-30T04:13:32.121Z','2026-12-30T04:13:33.506Z','prj_y5KHC8fMVbjU');
CREATE TABLE stored_replies (
	scope VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	fingerprint VARCHAR NOT NULL, 
	reply JSON NOT NULL, 
	expires_at VARCHAR NOT NULL, 
	CONSTRAINT pk_stored_replies PRIMARY KEY (scope, "key")
);
INSERT INTO "stored_replies" VALUES('operator /v1/workplace/projects','idem_cc1CJ2PxOTN7','c8b77040240ba58dfc446426e8e416ef6b23dcee50085ee5edc604239a4608c5','{"projectId": "prj_y5KHC8fMVbjU"}','2026-12-30T04:18:06.353Z');
INSERT INTO "stored_replies" VALUES('operator /v1/projects/prj_y5KHC8fMVbjU/sessions','idem_MPvwZh0KhcHq','af20a82bc761a06692f305f0f46063bf5fb119a1d1dc7d79a6b61b50d196ba2f','{"sessionId": "ses_1Fhq2v1ry1nb"}','2026-12-30T04:18:08.409Z');
INSERT INTO "stored_replies" VALUES('operator /v1/sessions/ses_1Fhq2v1ry1nb/members','idem_iwYZJgZnhv7I','3578ac7212840e35647536222498892aae4de8efd820608d1445eddcc1a21a8c','{"member": {"id": "pmem_KcQUc3HoOq7h", "projectId": "prj_y5KHC8fMVbjU", "profileId": "ada", "type": "mesh-agent", "displayName": "ada", "customPrompt": null, "launchOverrides": {}, "workingDirectoryOverride": null, "lifecycle": "enabled", "createdAt": "2026-12-30T04:13:10.350Z", "updatedAt": "2026-12-30T04:13:10.350Z"}, "binding": {"sessionId": "ses_1Fhq2v1ry1nb", "projectMemberId": "pmem_KcQUc3HoOq7h", "lastDeliveredSeq": 0, "lastVisibleSeq": 0, "currentNativeRuntimeSessionId": null, "lifecycle": "active", "lastHealth": null, "createdAt": "2026-12-30T04:13:10.371Z", "updatedAt": "2026-12-30T04:13:10.371Z"}}','2026-12-30T04:18:10.383Z');
INSERT INTO "stored_replies" VALUES('operator /v1/sessions/ses_1Fhq2v1ry1nb/members','idem_5wMxc59YuCIl','1b2bdc52c73ef91fe3ee1349b8ced5a349416010938cd98ea9b2d9dd8f18e80b','{"member": {"id": "pmem_EglEHTTqjNoG", "projectId": "prj_y5KHC8fMVbjU", "profileId": "bob", "type": "mesh-agent", "displayName": "bob", "customPrompt": null, "launchOverrides": {}, "workingDirectoryOverride": null, "lifecycle": "enabled", "createdAt": "2026-12-30T04:13:12.180Z", "updatedAt": "2026-12-30T04:13:12.180Z"}, "binding": {"sessionId": "ses_1Fhq2v1ry1nb", "projectMemberId": "pmem_EglEHTTqjNoG", "lastDeliveredSeq": 0, "lastVisibleSeq": 0, "currentNativeRuntimeSessionId": null, "lifecycle": "active", "lastHealth": null, "createdAt": "2026-12-30T04:13:12.202Z", "updatedAt": "2026-12-30T04:13:12.202Z"}}','2026-12-30T04:18:12.232Z');
INSERT INTO "stored_replies" VALUES('operator /v1/sessions/ses_1Fhq2v1ry1nb/missions','idem_gCePNniwOAuX','be1e5490b2e188ed74bc93a01adc6f15dae3393491f1c41db91572dc24f6c0cd','{"mission": {"id": "msn_6wq787M6NRTN", "projectId": "prj_y5KHC8fMVbjU", "sessionId": "ses_1Fhq2v1ry1nb", "title": "Spring menu", "goal": "Three new teas", "criteria": [], "ownerId": "operator", "status": "approved", "version": 1, "createdAt": "2026-12-30T04:13:14.155Z", "updatedAt": "2026-12-30T04:13:14.155Z"}, "paused": []}','2026-12-30T04:18:14.186Z');
INSERT INTO "stored_replies" VALUES('operator /v1/sessions/ses_1Fhq2v1ry1nb/tasks','idem_faSTMBxmiL3p','cefc31f4c5c33cae534d2227197714517a07bd977e21a55480a246dfa4494c9a','{"task": {"id": "todo_OvCKziK7gK2y", "sessionId": "ses_1Fhq2v1ry1nb", "text": "List the teas", "status": "pending", "version": 1, "missionId": "msn_6wq787M6NRTN", "criteria": [], "dependsOn": [], "review": false, "checkpoint": false, "assigneeId": "pmem_KcQUc3HoOq7h", "assignment": {"id": "asg_2UduBVIJ0Vwa", "taskId": "todo_OvCKziK7gK2y", "memberId": "pmem_KcQUc3HoOq7h", "assignedBy": "operator", "authorization": "work.assign", "setAside": false, "createdAt": "2026-12-30T04:13:16.248Z"}, "blockers": [], "createdAt": "2026-12-30T04:13:16.235Z", "updatedAt": "2026-12-30T04:13:16.235Z"}}','2026-12-30T04:18:16.301Z');
INSERT INTO "stored_replies" VALUES('operator /v1/sessions/ses_1Fhq2v1ry1nb/messages','idem_7n6Zl23PUMh8','afa658d6a638b454899ffefe1e52146703308711a3c2799ce8854b8150525a64','{"accepted": true, "messageId": "msg_hyfMryPR1x45"}','2026-12-30T04:18:17.725Z');
INSERT INTO "stored_replies" VALUES('operator /v1/sessions/ses_1Fhq2v1ry1nb/tasks/todo_OvCKziK7gK2y/move','idem_dkKyVMlbG2il','44b7a67b486b0c47c2c2e0816e9f425682b436be96796aa98b3b21b394028e13','{"task": {"id": "todo_OvCKziK7gK2y", "sessionId": "ses_1Fhq2v1ry1nb", "text": "List the teas", "status": "completed", "version": 2, "missionId": "msn_6wq787M6NRTN", "criteria": [], "dependsOn": [], "review": false, "checkpoint": false, "assigneeId": "pmem_KcQUc3HoOq7h", "assignment": {"id": "asg_2UduBVIJ0Vwa", "taskId": "todo_OvCKziK7gK2y", "memberId": "pmem_KcQUc3HoOq7h", "assignedBy": "operator", "authorization": "work.assign", "setAside": false, "createdAt": "2026-12-30T04:13:16.248Z"}, "blockers": [], "createdAt": "2026-12-30T04:13:16.235Z", "updatedAt": "2026-12-30T04:13:29.718Z"}}','2026-12-30T04:18:29.726Z');
INSERT INTO "stored_replies" VALUES('operator /v1/sessions/ses_1Fhq2v1ry1nb/tasks','idem_2FRTvpmRi56V','3f9f34e362893cb33ea3214e88d98fede58b6a538e2c04ca70f6d098a1127e87','{"task": {"id": "todo_IBBUGZXRviCw", "sessionId": "ses_1Fhq2v1ry1nb", "text": "Price them", "status": "pending", "version": 1, "criteria": [], "dependsOn": [], "review": false, "checkpoint": false, "assigneeId": "pmem_KcQUc3HoOq7h", "assignment": {"id": "asg_KaE6Ezk9CXB8", "taskId": "todo_IBBUGZXRviCw", "memberId": "pmem_KcQUc3HoOq7h", "assignedBy": "operator", "authorization": "work.assign", "setAside": false, "createdAt": "2026-12-30T04:13:31.284Z"}, "blockers": [], "createdAt": "2026-12-30T04:13:31.262Z", "updatedAt": "2026-12-30T04:13:31.262Z"}}','2026-12-30T04:18:31.310Z');
INSERT INTO "stored_replies" VALUES('operator /v1/projects/prj_y5KHC8fMVbjU/sessions','idem_i5ARLUvy2KUJ','dd65ed6c42fa5b0a6a4966cec48041c293049578a850d6e473a0ef95317593a5','{"sessionId": "ses_efqxm6oMmW1w"}','2026-12-30T04:18:32.140Z');
CREATE TABLE task_evidence (
	seq INTEGER NOT NULL, 
	id VARCHAR NOT NULL, 
	task_id VARCHAR NOT NULL, 
	text JSON NOT NULL, 
	actions JSON NOT NULL, 
	attachments JSON NOT NULL, 
	"by" VARCHAR NOT NULL, 
	verified BOOLEAN NOT NULL, 
	created_at VARCHAR NOT NULL, 
	CONSTRAINT pk_task_evidence PRIMARY KEY (seq), 
	CONSTRAINT fk_task_evidence_task_id FOREIGN KEY(task_id) REFERENCES todos (id) ON DELETE CASCADE
);
INSERT INTO "task_evidence" VALUES(1,'tev_uF9NiV6jmFW5','todo_OvCKziK7gK2y','"It printed one"','[]','[]','operator',0,'2026-12-30T04:13:29.716Z');
CREATE TABLE "todos" (
	id VARCHAR NOT NULL, 
	session_id VARCHAR NOT NULL, 
	position INTEGER NOT NULL, 
	text JSON NOT NULL, 
	status VARCHAR NOT NULL, 
	assignee_project_member_id VARCHAR, 
	version INTEGER NOT NULL, 
	created_by JSON NOT NULL, 
	updated_by JSON NOT NULL, 
	created_at VARCHAR NOT NULL, 
	updated_at VARCHAR NOT NULL, 
	mission_id VARCHAR, 
	criteria JSON, 
	review BOOLEAN DEFAULT 0 NOT NULL, 
	checkpoint BOOLEAN DEFAULT 0 NOT NULL, 
	submitted_by VARCHAR, 
	recorded_from VARCHAR, 
	pause JSON, 
	CONSTRAINT pk_todos PRIMARY KEY (id), 
	CONSTRAINT uq_todos_session_id_position UNIQUE (session_id, position), 
	CONSTRAINT fk_todos_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
INSERT INTO "todos" VALUES('todo_OvCKziK7gK2y','ses_1Fhq2v1ry1nb',1,'"List the teas"','completed','pmem_KcQUc3HoOq7h',2,'{"source": {"surface": "web", "client": "monad-web", "transport": "http"}}','{"source": {"surface": "web", "client": "monad-web", "transport": "http"}}','2026-12-30T04:13:16.235Z','2026-12-30T04:13:29.718Z','msn_6wq787M6NRTN','[]',0,0,'operator',NULL,NULL);
INSERT INTO "todos" VALUES('todo_5R1qbBwHWMDP','ses_1Fhq2v1ry1nb',2,'"@ada [[think rooibos]] [[run echo th\u00e9]] [[say @bob done]]"','completed','pmem_EglEHTTqjNoG',2,'{"source": {"surface": "automation", "client": "host", "transport": "http"}}','{"source": {"surface": "automation", "client": "host", "transport": "http"}}','2026-12-30T04:13:27.836Z','2026-12-30T04:13:28.002Z',NULL,NULL,0,0,NULL,'msg_hyfMryPR1x45',NULL);
INSERT INTO "todos" VALUES('todo_IBBUGZXRviCw','ses_1Fhq2v1ry1nb',3,'"Price them"','pending','pmem_KcQUc3HoOq7h',1,'{"source": {"surface": "web", "client": "monad-web", "transport": "http"}}','{"source": {"surface": "web", "client": "monad-web", "transport": "http"}}','2026-12-30T04:13:31.262Z','2026-12-30T04:13:31.262Z',NULL,'[]',0,0,NULL,NULL,NULL);
CREATE TABLE tokens (
	id VARCHAR NOT NULL, 
	sha256 VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	project_id VARCHAR NOT NULL, 
	session_id VARCHAR, 
	role VARCHAR NOT NULL, 
	without JSON NOT NULL, 
	conversations BOOLEAN NOT NULL, 
	created_at VARCHAR NOT NULL, 
	expires_at VARCHAR, 
	CONSTRAINT pk_tokens PRIMARY KEY (id), 
	CONSTRAINT fk_tokens_project_id FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE, 
	CONSTRAINT fk_tokens_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE, 
	CONSTRAINT uq_tokens_sha256 UNIQUE (sha256)
);
CREATE TABLE verdicts (
	seq INTEGER NOT NULL, 
	task_id VARCHAR NOT NULL, 
	stage VARCHAR NOT NULL, 
	accepted BOOLEAN NOT NULL, 
	reason JSON NOT NULL, 
	criteria JSON NOT NULL, 
	evidence_ids JSON NOT NULL, 
	"by" VARCHAR NOT NULL, 
	authorization VARCHAR NOT NULL, 
	created_at VARCHAR NOT NULL, 
	CONSTRAINT pk_verdicts PRIMARY KEY (seq), 
	CONSTRAINT fk_verdicts_task_id FOREIGN KEY(task_id) REFERENCES todos (id) ON DELETE CASCADE
);
CREATE INDEX ix_stored_replies_expires_at ON stored_replies (expires_at);
CREATE INDEX ix_runtimes_agent_name ON runtimes (agent_name);
CREATE INDEX ix_runtimes_conversation ON runtimes (conversation);
CREATE INDEX ix_runtimes_session_id ON runtimes (session_id);
CREATE INDEX ix_runtimes_started_at_id ON runtimes (started_at, id);
CREATE INDEX ix_runtimes_state ON runtimes (state);
CREATE INDEX ix_approvals_runtime_id ON approvals (runtime_id);
CREATE INDEX ix_approvals_session_id ON approvals (session_id);
CREATE INDEX ix_inputs_runtime_id ON inputs (runtime_id);
CREATE INDEX ix_inputs_runtime_id_state ON inputs (runtime_id, state);
CREATE INDEX ix_inputs_session_id ON inputs (session_id);
CREATE INDEX ix_runtime_epochs_runtime_id ON runtime_epochs (runtime_id);
CREATE INDEX ix_bindings_member_id ON bindings (member_id);
CREATE INDEX ix_deliveries_batch ON deliveries (batch);
CREATE INDEX ix_deliveries_cause ON deliveries (cause);
CREATE INDEX ix_deliveries_member_id_session_id_state_starts_turn_seq ON deliveries (member_id, session_id, state, starts_turn, seq);
CREATE INDEX ix_deliveries_session_id_seq ON deliveries (session_id, seq);
CREATE INDEX ix_deliveries_state_starts_turn ON deliveries (state, starts_turn);
CREATE INDEX ix_messages_cause ON messages (cause);
CREATE INDEX ix_sessions_deleted_at ON sessions (deleted_at);
CREATE INDEX ix_sessions_created_at ON sessions (created_at);
CREATE INDEX ix_sessions_project_id ON sessions (project_id);
CREATE UNIQUE INDEX ix_attachments_session_id_position ON attachments (session_id, position);
CREATE INDEX ix_clarifications_session_id_status ON clarifications (session_id, status);
CREATE INDEX ix_runtime_tokens_runtime_id ON runtime_tokens (runtime_id);
CREATE INDEX ix_audit_records_action_id_seq ON audit_records (action_id, seq);
CREATE INDEX ix_audit_evidence_session_id ON audit_evidence (session_id);
CREATE INDEX ix_open_actions_session_id ON open_actions (session_id);
CREATE INDEX ix_open_actions_runtime_id ON open_actions (runtime_id);
CREATE INDEX ix_access_requests_session_id ON access_requests (session_id);
CREATE INDEX ix_access_requests_state ON access_requests (state);
CREATE INDEX ix_tokens_project_id ON tokens (project_id);
CREATE INDEX ix_controllers_runtime_id ON controllers (runtime_id);
CREATE INDEX ix_launches_runtime_id ON launches (runtime_id);
CREATE TRIGGER audit_records_no_update BEFORE UPDATE ON audit_records BEGIN SELECT RAISE(ABORT, 'the audit is append-only'); END;
CREATE TRIGGER audit_records_no_delete BEFORE DELETE ON audit_records BEGIN SELECT RAISE(ABORT, 'the audit is append-only'); END;
CREATE INDEX ix_assignments_runtime_id ON assignments (runtime_id);
CREATE INDEX ix_assignments_session_id_member_id_ended_at ON assignments (session_id, member_id, ended_at);
CREATE INDEX ix_assignments_task_id ON assignments (task_id);
CREATE INDEX ix_decisions_project_id ON decisions (project_id);
CREATE INDEX ix_decisions_session_id ON decisions (session_id);
CREATE INDEX ix_missions_project_id ON missions (project_id);
CREATE INDEX ix_missions_session_id ON missions (session_id);
CREATE INDEX ix_dependencies_prerequisite_id ON dependencies (prerequisite_id);
CREATE INDEX ix_dependencies_task_id ON dependencies (task_id);
CREATE INDEX ix_task_evidence_task_id ON task_evidence (task_id);
CREATE INDEX ix_verdicts_task_id ON verdicts (task_id);
CREATE INDEX ix_todos_mission_id ON todos (mission_id);
CREATE INDEX ix_todos_status ON todos (status);
COMMIT;
PRAGMA user_version = 0;
