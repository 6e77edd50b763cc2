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
INSERT INTO "agents" VALUES('ada','{"name": "ada", "provider": "demo", "env": {"A": "b"}, "enabled": true, "allowAutopilot": true, "approvalOwnership": "provider-owned", "adapterSettings": {"instructions": "You write menus.\n", "approvals": "all"}}','2026-12-26T10:06:57.677Z');
INSERT INTO "agents" VALUES('bob','{"name": "bob", "provider": "demo", "env": {}, "enabled": true, "allowAutopilot": true, "approvalOwnership": "provider-owned", "adapterSettings": {"approvals": "all"}}','2026-12-26T10:06:58.945Z');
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
INSERT INTO "assignments" VALUES(1,'asg_milnhqGt1Q5E','ses_rMGK8OJDeVIN','todo_7dCk61dcl8KB','pmem_zjwIIXvg0jYu','operator','work.assign',0,NULL,'2026-12-26T10:07:09.291Z','2026-12-26T10:07:07.090Z',NULL,NULL);
INSERT INTO "assignments" VALUES(2,'asg_Kl3sJkZ9sfKQ','ses_rMGK8OJDeVIN','todo_QQ8b6neUuI9r','pmem_Fd4BrxKb7lpn','operator','work.assign',0,NULL,'2026-12-26T10:07:09.223Z','2026-12-26T10:07:09.223Z',NULL,NULL);
INSERT INTO "assignments" VALUES(3,'asg_pNZOEpRi2hEX','ses_rMGK8OJDeVIN','todo_vP98Q0dcOvig','pmem_zjwIIXvg0jYu','operator','work.assign',0,NULL,NULL,'2026-12-26T10:07:12.863Z',NULL,NULL);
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
CREATE TABLE audit_chains (
	scope VARCHAR NOT NULL, 
	length BIGINT NOT NULL, 
	head VARCHAR NOT NULL, 
	CONSTRAINT pk_audit_chains PRIMARY KEY (scope)
);
INSERT INTO "audit_chains" VALUES('host',4,'61f0d06b4a0213e11ff9a489d019a791aa8e55923ac0b5e3660a4858d95848e1');
INSERT INTO "audit_chains" VALUES('prj_HnFbPoBFDkQM',5,'7fb77def981db0d7a696ab1f0d85ab0dcb535fd7c869edebce5a45ba83dc3ba0');
INSERT INTO "audit_chains" VALUES('ses_rMGK8OJDeVIN',18,'e36a0cd287698d986de32fa92abd79700142326f06eebd76e433a05a2d2a0e9f');
INSERT INTO "audit_chains" VALUES('ses_6gFLPlNJ5sut',2,'2e5a84063a8e72751234d596a0faf8d3d33115175eae99415217bd806c3be6d7');
CREATE TABLE audit_evidence (
	id VARCHAR NOT NULL, 
	scope VARCHAR NOT NULL, 
	session_id VARCHAR, 
	member_id VARCHAR, 
	body TEXT NOT NULL, 
	CONSTRAINT pk_audit_evidence PRIMARY KEY (id), 
	CONSTRAINT fk_audit_evidence_session_id FOREIGN KEY(session_id) REFERENCES sessions (id) ON DELETE CASCADE
);
INSERT INTO "audit_evidence" VALUES('evd_sczgdQzOKelz','ses_rMGK8OJDeVIN','ses_rMGK8OJDeVIN',NULL,'{"salt":"salt_F2u0RXShfFrD","content":{"mission":{"id":"msn_EiuwQD6cM9vW","projectId":"prj_HnFbPoBFDkQM","sessionId":"ses_rMGK8OJDeVIN","title":"Spring menu","goal":"Three new teas","criteria":[],"ownerId":"operator","status":"approved","version":1,"createdAt":"2026-12-26T10:07:05.934Z","updatedAt":"2026-12-26T10:07:05.934Z"},"reason":null}}');
INSERT INTO "audit_evidence" VALUES('evd_f8VahN1Qoltx','ses_rMGK8OJDeVIN','ses_rMGK8OJDeVIN','pmem_Fd4BrxKb7lpn','{"salt":"salt_re9R60A8Vg61","content":{"limits":{"enforced":true,"writable":["/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/sessions/ses_rMGK8OJDeVIN","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/shared","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/agents/pmem_Fd4BrxKb7lpn","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_Fd4BrxKb7lpn","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_Fd4BrxKb7lpn/conversations/demo/conversations"],"read_only":[],"hidden":["/tmp/meshkit-stored-home/home","/tmp/meshkit-stored-home/.meshkit-demo/conversations"],"private_conversations":true,"network":null}}}');
INSERT INTO "audit_evidence" VALUES('evd_hFu9PuLkOG14','ses_rMGK8OJDeVIN','ses_rMGK8OJDeVIN','pmem_zjwIIXvg0jYu','{"salt":"salt_CEhJc45BnPT3","content":{"limits":{"enforced":true,"writable":["/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/sessions/ses_rMGK8OJDeVIN","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/shared","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/agents/pmem_zjwIIXvg0jYu","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_zjwIIXvg0jYu","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_zjwIIXvg0jYu/conversations/demo/conversations"],"read_only":["/tmp/meshkit-stored-home/home/launches/ses_rMGK8OJDeVIN/launch_qfDPBW15Bdzz"],"hidden":["/tmp/meshkit-stored-home/home","/tmp/meshkit-stored-home/.meshkit-demo/conversations"],"private_conversations":true,"network":null}}}');
INSERT INTO "audit_evidence" VALUES('evd_73cOmDHT3I2p','ses_rMGK8OJDeVIN','ses_rMGK8OJDeVIN','pmem_Fd4BrxKb7lpn','{"salt":"salt_wFivA83Dh8hD","content":{"input":{"command":"echo thé"}}}');
INSERT INTO "audit_evidence" VALUES('evd_EKV5Ctmr0qUO','ses_rMGK8OJDeVIN','ses_rMGK8OJDeVIN','pmem_Fd4BrxKb7lpn','{"salt":"salt_G5ZG70ybPTO6","content":{"output":"thé\n"}}');
INSERT INTO "audit_evidence" VALUES('evd_pVACbAisrZpI','ses_rMGK8OJDeVIN','ses_rMGK8OJDeVIN','pmem_zjwIIXvg0jYu','{"salt":"salt_YFCtoIsjwIyi","content":{"input":{"command":"echo thé"}}}');
INSERT INTO "audit_evidence" VALUES('evd_Q6R9mxVBq3Yj','ses_rMGK8OJDeVIN','ses_rMGK8OJDeVIN','pmem_zjwIIXvg0jYu','{"salt":"salt_Dg9SI60tenqQ","content":{"output":"thé\n"}}');
CREATE TABLE audit_records (
	scope VARCHAR NOT NULL, 
	seq BIGINT NOT NULL, 
	action_id VARCHAR NOT NULL, 
	member_id VARCHAR, 
	body TEXT NOT NULL, 
	hash VARCHAR NOT NULL, 
	CONSTRAINT pk_audit_records PRIMARY KEY (scope, seq)
);
INSERT INTO "audit_records" VALUES('host',1,'act_UhaXMT6WqbDN',NULL,'{"scope":"host","seq":1,"previous":"0000000000000000000000000000000000000000000000000000000000000000","at":"2026-12-26T10:06:57.674Z","actionId":"act_UhaXMT6WqbDN","actor":{"kind":"person","id":"operator"},"operation":"definition.approve","target":"agent ada","authorization":"agents.manage","outcome":"completed","details":{"revision":1,"sha256":"3ebf3fbe4d723c1114592152b7d8c20a1646159187cf9d5748fe08a865855336"},"evidence":[]}','4d4edcb8177f7135e63764db9a2026cf315a44da250f733ddfe0aa4ce2afb026');
INSERT INTO "audit_records" VALUES('host',2,'act_FIDtydDjR2AJ',NULL,'{"scope":"host","seq":2,"previous":"4d4edcb8177f7135e63764db9a2026cf315a44da250f733ddfe0aa4ce2afb026","at":"2026-12-26T10:06:57.679Z","actionId":"act_FIDtydDjR2AJ","actor":{"kind":"person","id":"operator"},"operation":"agent.add","target":"ada","authorization":"agents.manage","outcome":"completed","details":{"provider":"demo","enabled":true,"changed":[]},"evidence":[]}','8f8c7f4011543d035e783b80ac63e546fe5ba2c8a6c05cc0b5d768bd6fdf7d8b');
INSERT INTO "audit_records" VALUES('host',3,'act_6Q8K7a58HGhW',NULL,'{"scope":"host","seq":3,"previous":"8f8c7f4011543d035e783b80ac63e546fe5ba2c8a6c05cc0b5d768bd6fdf7d8b","at":"2026-12-26T10:06:58.942Z","actionId":"act_6Q8K7a58HGhW","actor":{"kind":"person","id":"operator"},"operation":"definition.approve","target":"agent bob","authorization":"agents.manage","outcome":"completed","details":{"revision":1,"sha256":"094f70f0ce2db9f27bf09005fa10462b5b54852070c6145a82a47c99edb44a21"},"evidence":[]}','99cee2c966436cd2583fe419b2ac5c5b3a6fb98eef320dd4c246841b8fd9d2ad');
INSERT INTO "audit_records" VALUES('host',4,'act_5l9aXwco3hZz',NULL,'{"scope":"host","seq":4,"previous":"99cee2c966436cd2583fe419b2ac5c5b3a6fb98eef320dd4c246841b8fd9d2ad","at":"2026-12-26T10:06:58.946Z","actionId":"act_5l9aXwco3hZz","actor":{"kind":"person","id":"operator"},"operation":"agent.add","target":"bob","authorization":"agents.manage","outcome":"completed","details":{"provider":"demo","enabled":true,"changed":[]},"evidence":[]}','61f0d06b4a0213e11ff9a489d019a791aa8e55923ac0b5e3660a4858d95848e1');
INSERT INTO "audit_records" VALUES('prj_HnFbPoBFDkQM',1,'act_bJci5I4Q2OP0',NULL,'{"scope":"prj_HnFbPoBFDkQM","seq":1,"previous":"0000000000000000000000000000000000000000000000000000000000000000","at":"2026-12-26T10:07:00.336Z","actionId":"act_bJci5I4Q2OP0","actor":{"kind":"person","id":"operator"},"operation":"project.create","target":"shop","authorization":"projects.manage","outcome":"completed","evidence":[]}','dfa4638ed7a5c3113c9412d01cdb5f78da9363e1906c0a09c65ece35c0a0c133');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',1,'act_LmCsxOigQXUv',NULL,'{"scope":"ses_rMGK8OJDeVIN","seq":1,"previous":"0000000000000000000000000000000000000000000000000000000000000000","at":"2026-12-26T10:07:01.787Z","actionId":"act_LmCsxOigQXUv","actor":{"kind":"person","id":"operator"},"operation":"session.create","authorization":"sessions.create","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","details":{"title":"menu"},"evidence":[]}','d59ea2716c027c3573c1094fedadf2b0fb225d4913ccc6568afc6f6d46023bde');
INSERT INTO "audit_records" VALUES('prj_HnFbPoBFDkQM',2,'act_Yvm5CkG2YVcA','pmem_zjwIIXvg0jYu','{"scope":"prj_HnFbPoBFDkQM","seq":2,"previous":"dfa4638ed7a5c3113c9412d01cdb5f78da9363e1906c0a09c65ece35c0a0c133","at":"2026-12-26T10:07:03.247Z","actionId":"act_Yvm5CkG2YVcA","actor":{"kind":"person","id":"operator"},"operation":"member.create","target":"pmem_zjwIIXvg0jYu","authorization":"members.manage","outcome":"completed","memberId":"pmem_zjwIIXvg0jYu","details":{"agentName":"ada","role":"contributor"},"evidence":[]}','3216a9ebeaf665745bc4ca27023ba3ddc0d152eacab08679751e81e0efd943b1');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',2,'act_i4F98eG0mour','pmem_zjwIIXvg0jYu','{"scope":"ses_rMGK8OJDeVIN","seq":2,"previous":"d59ea2716c027c3573c1094fedadf2b0fb225d4913ccc6568afc6f6d46023bde","at":"2026-12-26T10:07:03.258Z","actionId":"act_i4F98eG0mour","actor":{"kind":"person","id":"operator"},"operation":"member.join","target":"pmem_zjwIIXvg0jYu","authorization":"members.manage","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","memberId":"pmem_zjwIIXvg0jYu","evidence":[]}','c46dcd0de870a9db51115f10f1d8adf2c1ef9a87eddfa04c7d7f21110b13d886');
INSERT INTO "audit_records" VALUES('prj_HnFbPoBFDkQM',3,'act_j8ZFf26ruGeT','pmem_Fd4BrxKb7lpn','{"scope":"prj_HnFbPoBFDkQM","seq":3,"previous":"3216a9ebeaf665745bc4ca27023ba3ddc0d152eacab08679751e81e0efd943b1","at":"2026-12-26T10:07:04.588Z","actionId":"act_j8ZFf26ruGeT","actor":{"kind":"person","id":"operator"},"operation":"member.create","target":"pmem_Fd4BrxKb7lpn","authorization":"members.manage","outcome":"completed","memberId":"pmem_Fd4BrxKb7lpn","details":{"agentName":"bob","role":"contributor"},"evidence":[]}','737d5df1c3d2b67859453fafe8bbca7e0210c7e2b95483b812169d439e3655a0');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',3,'act_1bapwhhJrxQu','pmem_Fd4BrxKb7lpn','{"scope":"ses_rMGK8OJDeVIN","seq":3,"previous":"c46dcd0de870a9db51115f10f1d8adf2c1ef9a87eddfa04c7d7f21110b13d886","at":"2026-12-26T10:07:04.593Z","actionId":"act_1bapwhhJrxQu","actor":{"kind":"person","id":"operator"},"operation":"member.join","target":"pmem_Fd4BrxKb7lpn","authorization":"members.manage","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","memberId":"pmem_Fd4BrxKb7lpn","evidence":[]}','0201a19dd1879ded46725daf1e0e25f8323b24c9fe963b2762fefdd431ad95ec');
INSERT INTO "audit_records" VALUES('prj_HnFbPoBFDkQM',4,'act_KeYebedxaNkz','pmem_Fd4BrxKb7lpn','{"scope":"prj_HnFbPoBFDkQM","seq":4,"previous":"737d5df1c3d2b67859453fafe8bbca7e0210c7e2b95483b812169d439e3655a0","at":"2026-12-26T10:07:04.610Z","actionId":"act_KeYebedxaNkz","actor":{"kind":"person","id":"operator"},"operation":"member.change","target":"pmem_Fd4BrxKb7lpn","authorization":"members.manage","outcome":"completed","memberId":"pmem_Fd4BrxKb7lpn","details":{"changed":["role"],"role":"reviewer"},"evidence":[]}','085d316f47a28e9b250d49eaed051d0a1553c81abe4bc29f90e127277788e84d');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',4,'act_PghYrGHMAXG5','pmem_Fd4BrxKb7lpn','{"scope":"ses_rMGK8OJDeVIN","seq":4,"previous":"0201a19dd1879ded46725daf1e0e25f8323b24c9fe963b2762fefdd431ad95ec","at":"2026-12-26T10:07:04.616Z","actionId":"act_PghYrGHMAXG5","actor":{"kind":"person","id":"operator"},"operation":"member.change","target":"pmem_Fd4BrxKb7lpn","authorization":"members.manage","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","memberId":"pmem_Fd4BrxKb7lpn","details":{"changed":["role"],"role":"reviewer"},"evidence":[]}','490efa7c331c18cd87714d47a5380dd3fd6d183c43e90e0dfe8bde8798d38e12');
INSERT INTO "audit_records" VALUES('prj_HnFbPoBFDkQM',5,'act_WWdg57Le4qFB','pmem_Fd4BrxKb7lpn','{"scope":"prj_HnFbPoBFDkQM","seq":5,"previous":"085d316f47a28e9b250d49eaed051d0a1553c81abe4bc29f90e127277788e84d","at":"2026-12-26T10:07:04.618Z","actionId":"act_WWdg57Le4qFB","actor":{"kind":"person","id":"operator"},"operation":"member.role","target":"pmem_Fd4BrxKb7lpn","authorization":"members.manage","outcome":"completed","memberId":"pmem_Fd4BrxKb7lpn","details":{"role":"reviewer","gained":["audit.reconcile","work.review"],"lost":[]},"evidence":[]}','7fb77def981db0d7a696ab1f0d85ab0dcb535fd7c869edebce5a45ba83dc3ba0');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',5,'act_zWPFxBko7sKI',NULL,'{"scope":"ses_rMGK8OJDeVIN","seq":5,"previous":"490efa7c331c18cd87714d47a5380dd3fd6d183c43e90e0dfe8bde8798d38e12","at":"2026-12-26T10:07:05.942Z","actionId":"act_zWPFxBko7sKI","actor":{"kind":"person","id":"operator"},"operation":"mission.add","target":"Spring menu","authorization":"work.decide","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","details":{"missionId":"msn_EiuwQD6cM9vW","version":1,"status":"approved"},"evidence":[{"id":"evd_sczgdQzOKelz","sha256":"44a4f330d0b281bc21eb502d526f5d03734d8a398af2f4038fe83af2f4a4b199"}]}','85e8e069a96fd157cc9121c8134545b3f6f5c9330aa0b42d8e1627a7f2ca69f8');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',6,'act_Tnc1O6QIYsMw',NULL,'{"scope":"ses_rMGK8OJDeVIN","seq":6,"previous":"85e8e069a96fd157cc9121c8134545b3f6f5c9330aa0b42d8e1627a7f2ca69f8","at":"2026-12-26T10:07:07.097Z","actionId":"act_Tnc1O6QIYsMw","actor":{"kind":"person","id":"operator"},"operation":"task.add","target":"List the teas","authorization":"plan.change","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","taskId":"todo_7dCk61dcl8KB","details":{"version":1,"status":"pending","assigneeProjectMemberId":"pmem_zjwIIXvg0jYu","assignedBy":"operator","assignedUnder":"work.assign"},"evidence":[]}','a1d2fc148535ca401cf9599d3f7ce6196ab9968ed12c8ce32f30591829147111');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',7,'act_kbkva7zRU0vf','pmem_Fd4BrxKb7lpn','{"scope":"ses_rMGK8OJDeVIN","seq":7,"previous":"a1d2fc148535ca401cf9599d3f7ce6196ab9968ed12c8ce32f30591829147111","at":"2026-12-26T10:07:08.931Z","actionId":"act_kbkva7zRU0vf","actor":{"kind":"host","id":"host"},"operation":"runtime.launch","target":"bob","authorization":"host","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","memberId":"pmem_Fd4BrxKb7lpn","meshSessionId":"mesh_s1H3MGh9QNfT","epoch":"oep_kbkva7zRU0vf","gating":"gated","limits":{"files":"enforced","writable":["/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/sessions/ses_rMGK8OJDeVIN","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/shared","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/agents/pmem_Fd4BrxKb7lpn","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_Fd4BrxKb7lpn","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_Fd4BrxKb7lpn/conversations/demo/conversations"],"network":"open"},"details":{"launch":"initial","fingerprint":"1ba5736d47bca11dc6a6a878d9b5836a07507adc303143b4cfdbec7a14639f57","revisions":["agent bob 1"]},"evidence":[{"id":"evd_f8VahN1Qoltx","sha256":"3666ee724a9934f1d43ddeab12c4987744798a0d32b42f3e598857bcf92e66f3"}]}','6946fbe0c3f4eaa08858a866ee9eb9e879b1d3302cda732ecfc43e09a38b4e0e');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',8,'act_rlaYsUV2BlUz','pmem_zjwIIXvg0jYu','{"scope":"ses_rMGK8OJDeVIN","seq":8,"previous":"6946fbe0c3f4eaa08858a866ee9eb9e879b1d3302cda732ecfc43e09a38b4e0e","at":"2026-12-26T10:07:08.959Z","actionId":"act_rlaYsUV2BlUz","actor":{"kind":"host","id":"host"},"operation":"runtime.launch","target":"ada","authorization":"host","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","memberId":"pmem_zjwIIXvg0jYu","meshSessionId":"mesh_DqQzbLExygxq","epoch":"oep_rlaYsUV2BlUz","gating":"gated","limits":{"files":"enforced","writable":["/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/sessions/ses_rMGK8OJDeVIN","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/shared","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/agents/pmem_zjwIIXvg0jYu","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_zjwIIXvg0jYu","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_zjwIIXvg0jYu/conversations/demo/conversations"],"network":"open"},"details":{"launch":"initial","fingerprint":"b53af462d25105296ed43ee7d82ababfa2ff0f88b0e61ab343b5fa31fb58af2a","revisions":["agent ada 1"]},"evidence":[{"id":"evd_hFu9PuLkOG14","sha256":"419e6486db127d41541c67390a93a0f646284e1a7fd2002e7dc528f4b0073124"}]}','aeb7245341531d353889a7879448336da7f5d987a1859ef9b4b561b7f3e9a503');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',9,'act_9r4fsXleJSqI',NULL,'{"scope":"ses_rMGK8OJDeVIN","seq":9,"previous":"aeb7245341531d353889a7879448336da7f5d987a1859ef9b4b561b7f3e9a503","at":"2026-12-26T10:07:09.226Z","actionId":"act_9r4fsXleJSqI","actor":{"kind":"host","id":"host"},"operation":"task.record","target":"@ada [[think rooibos]] [[run echo thé]] [[say @bob done]]","authorization":"work.assign","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","taskId":"todo_QQ8b6neUuI9r","details":{"version":1,"status":"in_progress","assigneeProjectMemberId":"pmem_Fd4BrxKb7lpn","recordedFrom":"msg_trfLuyE7MaXL","assignedBy":"operator","assignedUnder":"work.assign"},"evidence":[]}','ceb97ac7188e5a10eebcb92e336187b2f40c4e0d87d34e09a178fa7c07137bca');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',10,'act_9p3P2h61UbJE','pmem_Fd4BrxKb7lpn','{"scope":"ses_rMGK8OJDeVIN","seq":10,"previous":"ceb97ac7188e5a10eebcb92e336187b2f40c4e0d87d34e09a178fa7c07137bca","at":"2026-12-26T10:07:09.230Z","actionId":"act_9p3P2h61UbJE","actor":{"kind":"member","id":"pmem_Fd4BrxKb7lpn","name":"bob","agentName":"bob"},"operation":"tool.call","target":"echo thé","authorization":"role reviewer; approvals: all","outcome":"started","projectId":"prj_HnFbPoBFDkQM","memberId":"pmem_Fd4BrxKb7lpn","meshSessionId":"mesh_s1H3MGh9QNfT","epoch":"oep_kbkva7zRU0vf","conversation":"demo_c5dc1f6eede0","taskId":"todo_QQ8b6neUuI9r","tool":"shell","callId":"call_99cb9dbbc51d","writes":true,"gating":"gated","limits":{"files":"enforced","writable":["/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/sessions/ses_rMGK8OJDeVIN","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/shared","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/agents/pmem_Fd4BrxKb7lpn","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_Fd4BrxKb7lpn","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_Fd4BrxKb7lpn/conversations/demo/conversations"],"network":"open","evidenceId":"evd_f8VahN1Qoltx"},"startedAt":"2026-12-26T10:07:09.229Z","evidence":[{"id":"evd_73cOmDHT3I2p","sha256":"b1ed713a96e17d42ea2d4bbb00b1564d8baac502c5a688ce8d5bafbb22901e48"}]}','0b963708023fe5a7033d191d656a89f14de7ccbeee4a6ea46309410c4296c73c');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',11,'act_9p3P2h61UbJE','pmem_Fd4BrxKb7lpn','{"scope":"ses_rMGK8OJDeVIN","seq":11,"previous":"0b963708023fe5a7033d191d656a89f14de7ccbeee4a6ea46309410c4296c73c","at":"2026-12-26T10:07:09.255Z","actionId":"act_9p3P2h61UbJE","actor":{"kind":"member","id":"pmem_Fd4BrxKb7lpn","name":"bob","agentName":"bob"},"operation":"tool.call","target":"echo thé","authorization":"role reviewer; approvals: all","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","memberId":"pmem_Fd4BrxKb7lpn","meshSessionId":"mesh_s1H3MGh9QNfT","epoch":"oep_kbkva7zRU0vf","conversation":"demo_c5dc1f6eede0","taskId":"todo_QQ8b6neUuI9r","tool":"shell","callId":"call_99cb9dbbc51d","writes":true,"gating":"gated","limits":{"files":"enforced","writable":["/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/sessions/ses_rMGK8OJDeVIN","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/shared","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/agents/pmem_Fd4BrxKb7lpn","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_Fd4BrxKb7lpn","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_Fd4BrxKb7lpn/conversations/demo/conversations"],"network":"open","evidenceId":"evd_f8VahN1Qoltx"},"startedAt":"2026-12-26T10:07:09.229Z","endedAt":"2026-12-26T10:07:09.254Z","exitCode":0,"evidence":[{"id":"evd_73cOmDHT3I2p","sha256":"b1ed713a96e17d42ea2d4bbb00b1564d8baac502c5a688ce8d5bafbb22901e48"},{"id":"evd_EKV5Ctmr0qUO","sha256":"080af81c0b574baba98139631144047cfa043b0f11090673f3fa3982f5e64959"}]}','814a428307291a70e21ed5261a38a9156413a2cb7e7517a1535a1b70150114cf');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',12,'act_5O5xrLHM4tDd',NULL,'{"scope":"ses_rMGK8OJDeVIN","seq":12,"previous":"814a428307291a70e21ed5261a38a9156413a2cb7e7517a1535a1b70150114cf","at":"2026-12-26T10:07:09.267Z","actionId":"act_5O5xrLHM4tDd","actor":{"kind":"host","id":"host"},"operation":"task.change","target":"@ada [[think rooibos]] [[run echo thé]] [[say @bob done]]","authorization":"host","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","taskId":"todo_QQ8b6neUuI9r","details":{"version":2,"status":"completed","assigneeProjectMemberId":"pmem_Fd4BrxKb7lpn"},"evidence":[]}','53f024da184d2a07b3db87baa31c4091d541ae6d09b197d2ba3a9d2db94698f7');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',13,'act_Banl5lmqa3VY','pmem_zjwIIXvg0jYu','{"scope":"ses_rMGK8OJDeVIN","seq":13,"previous":"53f024da184d2a07b3db87baa31c4091d541ae6d09b197d2ba3a9d2db94698f7","at":"2026-12-26T10:07:09.294Z","actionId":"act_Banl5lmqa3VY","actor":{"kind":"member","id":"pmem_zjwIIXvg0jYu","name":"ada","agentName":"ada"},"operation":"tool.call","target":"echo thé","authorization":"role contributor; approvals: all","outcome":"started","projectId":"prj_HnFbPoBFDkQM","memberId":"pmem_zjwIIXvg0jYu","meshSessionId":"mesh_DqQzbLExygxq","epoch":"oep_rlaYsUV2BlUz","conversation":"demo_657d59f59ba4","taskId":"todo_7dCk61dcl8KB","tool":"shell","callId":"call_7d3e76adb1c1","writes":true,"gating":"gated","limits":{"files":"enforced","writable":["/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/sessions/ses_rMGK8OJDeVIN","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/shared","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/agents/pmem_zjwIIXvg0jYu","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_zjwIIXvg0jYu","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_zjwIIXvg0jYu/conversations/demo/conversations"],"network":"open","evidenceId":"evd_hFu9PuLkOG14"},"startedAt":"2026-12-26T10:07:09.293Z","evidence":[{"id":"evd_pVACbAisrZpI","sha256":"82badbe7b6e87bcd75b050e17e8c906f24e01e4c5d1142d0a5f4b09e5adb9e36"}]}','29b261377c679ca917205f2769c79bac0efde50848dad8863e1257ae044b8eaf');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',14,'act_Banl5lmqa3VY','pmem_zjwIIXvg0jYu','{"scope":"ses_rMGK8OJDeVIN","seq":14,"previous":"29b261377c679ca917205f2769c79bac0efde50848dad8863e1257ae044b8eaf","at":"2026-12-26T10:07:09.326Z","actionId":"act_Banl5lmqa3VY","actor":{"kind":"member","id":"pmem_zjwIIXvg0jYu","name":"ada","agentName":"ada"},"operation":"tool.call","target":"echo thé","authorization":"role contributor; approvals: all","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","memberId":"pmem_zjwIIXvg0jYu","meshSessionId":"mesh_DqQzbLExygxq","epoch":"oep_rlaYsUV2BlUz","conversation":"demo_657d59f59ba4","taskId":"todo_7dCk61dcl8KB","tool":"shell","callId":"call_7d3e76adb1c1","writes":true,"gating":"gated","limits":{"files":"enforced","writable":["/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/sessions/ses_rMGK8OJDeVIN","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/shared","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/agents/pmem_zjwIIXvg0jYu","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_zjwIIXvg0jYu","/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_zjwIIXvg0jYu/conversations/demo/conversations"],"network":"open","evidenceId":"evd_hFu9PuLkOG14"},"startedAt":"2026-12-26T10:07:09.293Z","endedAt":"2026-12-26T10:07:09.324Z","exitCode":0,"evidence":[{"id":"evd_pVACbAisrZpI","sha256":"82badbe7b6e87bcd75b050e17e8c906f24e01e4c5d1142d0a5f4b09e5adb9e36"},{"id":"evd_Q6R9mxVBq3Yj","sha256":"dc5ba34d26a57d7218b99bdfe23f76ab0c9f4ea3abbbf86e94d53d477bce76c1"}]}','68ac6750b71f0c352b69bbc24205399dc3e3f06918c3730f5a0fddecaf2f08c5');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',15,'act_9yJprSk4U4i0',NULL,'{"scope":"ses_rMGK8OJDeVIN","seq":15,"previous":"68ac6750b71f0c352b69bbc24205399dc3e3f06918c3730f5a0fddecaf2f08c5","at":"2026-12-26T10:07:11.381Z","actionId":"act_9yJprSk4U4i0","actor":{"kind":"person","id":"operator"},"operation":"task.finish","target":"List the teas","authorization":"plan.change","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","taskId":"todo_7dCk61dcl8KB","details":{"version":2,"status":"completed","assigneeProjectMemberId":"pmem_zjwIIXvg0jYu","evidenceId":"tev_DPYUSLzydKTv"},"evidence":[]}','abb7cccfc4a56e087e3cf8ac24e574d6914125f684eb3184d0b8e335a8d4f4d6');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',16,'act_tiIFFAHzs5tF',NULL,'{"scope":"ses_rMGK8OJDeVIN","seq":16,"previous":"abb7cccfc4a56e087e3cf8ac24e574d6914125f684eb3184d0b8e335a8d4f4d6","at":"2026-12-26T10:07:12.865Z","actionId":"act_tiIFFAHzs5tF","actor":{"kind":"person","id":"operator"},"operation":"task.add","target":"Price them","authorization":"plan.change","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","taskId":"todo_vP98Q0dcOvig","details":{"version":1,"status":"pending","assigneeProjectMemberId":"pmem_zjwIIXvg0jYu","assignedBy":"operator","assignedUnder":"work.assign"},"evidence":[]}','f2063615dfe3cdf58d1b3d054afda2cb988d7eb86eea605b94b7fb9e874b6937');
INSERT INTO "audit_records" VALUES('ses_6gFLPlNJ5sut',1,'act_Rxc9fRjc6ElR',NULL,'{"scope":"ses_6gFLPlNJ5sut","seq":1,"previous":"0000000000000000000000000000000000000000000000000000000000000000","at":"2026-12-26T10:07:13.855Z","actionId":"act_Rxc9fRjc6ElR","actor":{"kind":"person","id":"operator"},"operation":"session.create","authorization":"sessions.create","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","details":{"title":"winter"},"evidence":[]}','f7b9d640bc5351b03a1478c9409782f57e32f41bb395a6c13d487074de93a114');
INSERT INTO "audit_records" VALUES('ses_6gFLPlNJ5sut',2,'act_xitW6rU23Z4v',NULL,'{"scope":"ses_6gFLPlNJ5sut","seq":2,"previous":"f7b9d640bc5351b03a1478c9409782f57e32f41bb395a6c13d487074de93a114","at":"2026-12-26T10:07:15.281Z","actionId":"act_xitW6rU23Z4v","actor":{"kind":"person","id":"operator"},"operation":"session.change","authorization":"session.manage","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","details":{"archived":true},"evidence":[]}','2e5a84063a8e72751234d596a0faf8d3d33115175eae99415217bd806c3be6d7');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',17,'act_7MXRGy9FdF7W','pmem_Fd4BrxKb7lpn','{"scope":"ses_rMGK8OJDeVIN","seq":17,"previous":"f2063615dfe3cdf58d1b3d054afda2cb988d7eb86eea605b94b7fb9e874b6937","at":"2026-12-26T10:07:15.664Z","actionId":"act_7MXRGy9FdF7W","actor":{"kind":"host","id":"host"},"operation":"runtime.end","target":"bob","authorization":"host","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","memberId":"pmem_Fd4BrxKb7lpn","meshSessionId":"mesh_s1H3MGh9QNfT","details":{"kind":"stopped","code":"HOST_SHUT_DOWN"},"evidence":[]}','f7f3c246d3c6de4542093275bdf8889450ec8a6105fdf7f24173d80a8ce0c856');
INSERT INTO "audit_records" VALUES('ses_rMGK8OJDeVIN',18,'act_9yUJSYqKoFbj','pmem_zjwIIXvg0jYu','{"scope":"ses_rMGK8OJDeVIN","seq":18,"previous":"f7f3c246d3c6de4542093275bdf8889450ec8a6105fdf7f24173d80a8ce0c856","at":"2026-12-26T10:07:15.680Z","actionId":"act_9yUJSYqKoFbj","actor":{"kind":"host","id":"host"},"operation":"runtime.end","target":"ada","authorization":"host","outcome":"completed","projectId":"prj_HnFbPoBFDkQM","memberId":"pmem_zjwIIXvg0jYu","meshSessionId":"mesh_DqQzbLExygxq","details":{"kind":"stopped","code":"HOST_SHUT_DOWN"},"evidence":[]}','e36a0cd287698d986de32fa92abd79700142326f06eebd76e433a05a2d2a0e9f');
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
INSERT INTO "bindings" VALUES('ses_rMGK8OJDeVIN','pmem_zjwIIXvg0jYu','active',2,2,'mesh_DqQzbLExygxq','2026-12-26T10:07:03.255Z','2026-12-26T10:07:09.245Z',NULL,1,NULL,NULL);
INSERT INTO "bindings" VALUES('ses_rMGK8OJDeVIN','pmem_Fd4BrxKb7lpn','active',4,4,'mesh_s1H3MGh9QNfT','2026-12-26T10:07:04.592Z','2026-12-26T10:07:09.373Z',NULL,1,NULL,NULL);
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
INSERT INTO "deliveries" VALUES(1,'deliv_h45bzUV61MhC','ses_rMGK8OJDeVIN','pmem_zjwIIXvg0jYu','msg_sgDxnNn2AqZT',1,NULL,'consumed',0,0,NULL,NULL,'inp_bSjUWkSHWKiu','mesh_DqQzbLExygxq','{"providerSessionRef": "demo_657d59f59ba4", "providerTurnId": "turn_2648d58c86df", "cursor": "live:oep_rlaYsUV2BlUz:1"}',NULL,'2026-12-26T10:07:07.103Z','2026-12-26T10:07:09.329Z');
INSERT INTO "deliveries" VALUES(2,'deliv_ne0dkl2lSG5e','ses_rMGK8OJDeVIN','pmem_Fd4BrxKb7lpn','msg_sgDxnNn2AqZT',1,NULL,'consumed',0,0,NULL,NULL,'inp_ACjrNZJ7BORZ','mesh_s1H3MGh9QNfT','{"providerSessionRef": "demo_c5dc1f6eede0", "providerTurnId": "turn_fda09a7ec0aa", "cursor": "live:oep_kbkva7zRU0vf:1"}',NULL,'2026-12-26T10:07:07.103Z','2026-12-26T10:07:09.269Z');
INSERT INTO "deliveries" VALUES(3,'deliv_6tvMGFd8VrsT','ses_rMGK8OJDeVIN','pmem_zjwIIXvg0jYu','msg_trfLuyE7MaXL',2,NULL,'consumed',1,0,NULL,NULL,'inp_bSjUWkSHWKiu','mesh_DqQzbLExygxq','{"providerSessionRef": "demo_657d59f59ba4", "providerTurnId": "turn_2648d58c86df", "cursor": "live:oep_rlaYsUV2BlUz:1"}',NULL,'2026-12-26T10:07:08.662Z','2026-12-26T10:07:09.329Z');
INSERT INTO "deliveries" VALUES(4,'deliv_xaTuMN2VJ8Mi','ses_rMGK8OJDeVIN','pmem_Fd4BrxKb7lpn','msg_trfLuyE7MaXL',2,NULL,'consumed',1,0,NULL,NULL,'inp_ACjrNZJ7BORZ','mesh_s1H3MGh9QNfT','{"providerSessionRef": "demo_c5dc1f6eede0", "providerTurnId": "turn_fda09a7ec0aa", "cursor": "live:oep_kbkva7zRU0vf:1"}',NULL,'2026-12-26T10:07:08.662Z','2026-12-26T10:07:09.269Z');
INSERT INTO "deliveries" VALUES(5,'deliv_VnFwEMReaBx6','ses_rMGK8OJDeVIN','pmem_zjwIIXvg0jYu','msg_r6t642JhecSL',3,NULL,'queued',0,1,'inp_ACjrNZJ7BORZ',NULL,NULL,NULL,NULL,NULL,'2026-12-26T10:07:09.276Z','2026-12-26T10:07:09.276Z');
INSERT INTO "deliveries" VALUES(6,'deliv_qEl4MwLR6GWd','ses_rMGK8OJDeVIN','pmem_Fd4BrxKb7lpn','msg_9DX2iVmlOusP',4,NULL,'consumed',1,1,'inp_bSjUWkSHWKiu',NULL,'inp_71VPhEtbBFZv','mesh_s1H3MGh9QNfT','{"providerSessionRef": "demo_c5dc1f6eede0", "providerTurnId": "turn_880f9fc60cf0", "cursor": "live:oep_kbkva7zRU0vf:14"}',NULL,'2026-12-26T10:07:09.340Z','2026-12-26T10:07:09.734Z');
INSERT INTO "deliveries" VALUES(7,'deliv_fT3yJYxcggaa','ses_rMGK8OJDeVIN','pmem_zjwIIXvg0jYu','msg_rT7dcnR3KTyO',5,NULL,'queued',0,2,'inp_71VPhEtbBFZv',NULL,NULL,NULL,NULL,NULL,'2026-12-26T10:07:09.751Z','2026-12-26T10:07:09.751Z');
INSERT INTO "deliveries" VALUES(8,'deliv_m5uhpNWGmfXe','ses_rMGK8OJDeVIN','pmem_zjwIIXvg0jYu','msg_z1iwFy9gJRkw',6,NULL,'queued',0,0,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-26T10:07:12.868Z','2026-12-26T10:07:12.868Z');
INSERT INTO "deliveries" VALUES(9,'deliv_ZK1gcqtZictP','ses_rMGK8OJDeVIN','pmem_Fd4BrxKb7lpn','msg_z1iwFy9gJRkw',6,NULL,'queued',0,0,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-26T10:07:12.868Z','2026-12-26T10:07:12.868Z');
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
INSERT INTO "inputs" VALUES(1,'inp_ACjrNZJ7BORZ','ses_rMGK8OJDeVIN','mesh_s1H3MGh9QNfT','ended','"turn_fda09a7ec0aa"','live:oep_kbkva7zRU0vf:1','completed',NULL,'"You are \"bob\". Your colleagues here: \"ada\" (pmem_zjwIIXvg0jYu).\n\nNew messages follow. Only lines that don''t start with \">\" are from the host. A quoted line is the word of the sender named above it, wh"','2026-12-26T10:07:09.146Z','2026-12-26T10:07:09.282Z',NULL,NULL);
INSERT INTO "inputs" VALUES(2,'inp_bSjUWkSHWKiu','ses_rMGK8OJDeVIN','mesh_DqQzbLExygxq','ended','"turn_2648d58c86df"','live:oep_rlaYsUV2BlUz:1','completed',NULL,'"You are \"ada\". Your colleagues here: \"bob\" (pmem_Fd4BrxKb7lpn).\n\nNew messages follow. Only lines that don''t start with \">\" are from the host. A quoted line is the word of the sender named above it, wh"','2026-12-26T10:07:09.194Z','2026-12-26T10:07:09.344Z',NULL,NULL);
INSERT INTO "inputs" VALUES(3,'inp_71VPhEtbBFZv','ses_rMGK8OJDeVIN','mesh_s1H3MGh9QNfT','ended','"turn_880f9fc60cf0"','live:oep_kbkva7zRU0vf:14','completed',NULL,'"You are \"bob\". Your colleagues here: \"ada\" (pmem_zjwIIXvg0jYu).\n\nNew messages follow. Only lines that don''t start with \">\" are from the host. A quoted line is the word of the sender named above it, wh"','2026-12-26T10:07:09.360Z','2026-12-26T10:07:09.764Z',NULL,NULL);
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
INSERT INTO "launches" VALUES('oep_kbkva7zRU0vf','mesh_s1H3MGh9QNfT','initial','1ba5736d47bca11dc6a6a878d9b5836a07507adc303143b4cfdbec7a14639f57','[{"kind": "agent", "name": "bob", "number": 1}]',NULL,NULL,1,'2026-12-26T10:07:08.937Z');
INSERT INTO "launches" VALUES('oep_rlaYsUV2BlUz','mesh_DqQzbLExygxq','initial','b53af462d25105296ed43ee7d82ababfa2ff0f88b0e61ab343b5fa31fb58af2a','[{"kind": "agent", "name": "ada", "number": 1}]','/tmp/meshkit-stored-home/home/launches/ses_rMGK8OJDeVIN/launch_qfDPBW15Bdzz',NULL,1,'2026-12-26T10:07:08.962Z');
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
INSERT INTO "members" VALUES('pmem_zjwIIXvg0jYu','prj_HnFbPoBFDkQM',1,NULL,'ada','mesh-agent','ada',NULL,'{}',NULL,'enabled','contributor','2026-12-26T10:07:03.244Z','2026-12-26T10:07:03.244Z',NULL);
INSERT INTO "members" VALUES('pmem_Fd4BrxKb7lpn','prj_HnFbPoBFDkQM',2,NULL,'bob','mesh-agent','bob',NULL,'{}',NULL,'enabled','reviewer','2026-12-26T10:07:04.586Z','2026-12-26T10:07:04.607Z',NULL);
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
INSERT INTO "messages" VALUES('msg_sgDxnNn2AqZT','ses_rMGK8OJDeVIN',1,'system','"The task todo_7dCk61dcl8KB of ada is newly assigned. task_read says what it asks for."','{"kind": "system", "subsystem": "work"}',NULL,NULL,'2026-12-26T10:07:07.103Z',NULL,NULL,NULL);
INSERT INTO "messages" VALUES('msg_trfLuyE7MaXL','ses_rMGK8OJDeVIN',2,'user','"@ada [[think rooibos]] [[run echo th\u00e9]] [[say @bob done]]"','{"kind": "user"}',NULL,NULL,'2026-12-26T10:07:08.662Z',NULL,NULL,'operator');
INSERT INTO "messages" VALUES('msg_r6t642JhecSL','ses_rMGK8OJDeVIN',3,'assistant','"@bob done"','{"kind": "mesh-agent", "meshSessionId": "mesh_s1H3MGh9QNfT", "agentName": "bob", "projectMemberId": "pmem_Fd4BrxKb7lpn", "agentDisplayName": "bob", "deliveryId": "deliv_xaTuMN2VJ8Mi"}','msg_trfLuyE7MaXL',NULL,'2026-12-26T10:07:09.276Z','inp_ACjrNZJ7BORZ',NULL,NULL);
INSERT INTO "messages" VALUES('msg_9DX2iVmlOusP','ses_rMGK8OJDeVIN',4,'assistant','"@bob done"','{"kind": "mesh-agent", "meshSessionId": "mesh_DqQzbLExygxq", "agentName": "ada", "projectMemberId": "pmem_zjwIIXvg0jYu", "agentDisplayName": "ada", "deliveryId": "deliv_6tvMGFd8VrsT"}','msg_trfLuyE7MaXL',NULL,'2026-12-26T10:07:09.340Z','inp_bSjUWkSHWKiu',NULL,NULL);
INSERT INTO "messages" VALUES('msg_rT7dcnR3KTyO','ses_rMGK8OJDeVIN',5,'assistant','"Hello! I am meshkit''s demo agent. I have no model and need no account.\n\nThings to try:\n  meshkit run demo tour    see tools, an approval and a subagent\n  meshkit run demo         chat with me\n  meshkit providers        find the real agents on this machine"','{"kind": "mesh-agent", "meshSessionId": "mesh_s1H3MGh9QNfT", "agentName": "bob", "projectMemberId": "pmem_Fd4BrxKb7lpn", "agentDisplayName": "bob", "deliveryId": "deliv_qEl4MwLR6GWd"}','msg_9DX2iVmlOusP',NULL,'2026-12-26T10:07:09.751Z','inp_71VPhEtbBFZv',NULL,NULL);
INSERT INTO "messages" VALUES('msg_z1iwFy9gJRkw','ses_rMGK8OJDeVIN',6,'system','"The task todo_vP98Q0dcOvig of ada is newly assigned. task_read says what it asks for."','{"kind": "system", "subsystem": "work"}',NULL,NULL,'2026-12-26T10:07:12.868Z',NULL,NULL,NULL);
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
INSERT INTO "missions" VALUES(1,'msn_EiuwQD6cM9vW','prj_HnFbPoBFDkQM','ses_rMGK8OJDeVIN',NULL,'"Spring menu"','"Three new teas"','[]','operator','approved',NULL,1,'2026-12-26T10:07:05.934Z','2026-12-26T10:07:05.934Z');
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
INSERT INTO "projects" VALUES('prj_HnFbPoBFDkQM','shop','active',0,NULL,NULL,'{"surface": "api", "client": "workplace", "transport": "http"}','[]',NULL,-1,NULL,'2026-12-26T10:07:00.333Z','2026-12-26T10:07:00.333Z',NULL);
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
INSERT INTO "revisions" VALUES('agent','ada',1,'approved',1,0,0,'{"kind": "agent", "soul": "You write menus.\n"}','3ebf3fbe4d723c1114592152b7d8c20a1646159187cf9d5748fe08a865855336',NULL,'operator','2026-12-26T10:06:57.668Z','operator','2026-12-26T10:06:57.671Z');
INSERT INTO "revisions" VALUES('agent','bob',1,'approved',1,0,0,'{"kind": "agent"}','094f70f0ce2db9f27bf09005fa10462b5b54852070c6145a82a47c99edb44a21',NULL,'operator','2026-12-26T10:06:58.938Z','operator','2026-12-26T10:06:58.941Z');
CREATE TABLE runtime_epochs (
	id VARCHAR NOT NULL, 
	runtime_id VARCHAR NOT NULL, position INTEGER DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_runtime_epochs PRIMARY KEY (id), 
	CONSTRAINT fk_runtime_epochs_runtime_id FOREIGN KEY(runtime_id) REFERENCES runtimes (id) ON DELETE CASCADE
);
INSERT INTO "runtime_epochs" VALUES('oep_kbkva7zRU0vf','mesh_s1H3MGh9QNfT',0);
INSERT INTO "runtime_epochs" VALUES('oep_rlaYsUV2BlUz','mesh_DqQzbLExygxq',0);
CREATE TABLE runtime_tokens (
	runtime_id VARCHAR NOT NULL, 
	sha256 VARCHAR NOT NULL, 
	epoch VARCHAR NOT NULL, 
	reach JSON NOT NULL, 
	CONSTRAINT pk_runtime_tokens PRIMARY KEY (sha256), 
	CONSTRAINT fk_runtime_tokens_runtime_id FOREIGN KEY(runtime_id) REFERENCES runtimes (id) ON DELETE CASCADE
);
INSERT INTO "runtime_tokens" VALUES('mesh_s1H3MGh9QNfT','ce9b0ccd878cda20802091b55ad1304ed925575989d03bd2ef5b371e17aa6b72','oep_kbkva7zRU0vf','{"roots": ["/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/sessions/ses_rMGK8OJDeVIN", "/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/shared", "/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/agents/pmem_Fd4BrxKb7lpn", "/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/sessions/ses_rMGK8OJDeVIN", "/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_Fd4BrxKb7lpn"], "closed": ["/tmp/meshkit-stored-home/home", "/tmp/meshkit-stored-home/home", "/tmp/meshkit-stored-home/.meshkit-demo/conversations", "/dev", "/proc", "/sys"]}');
INSERT INTO "runtime_tokens" VALUES('mesh_DqQzbLExygxq','372b7d6e564175375e8f1cd3016eeafb337c6caa53b28e262b8f37beec4bb389','oep_rlaYsUV2BlUz','{"roots": ["/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/sessions/ses_rMGK8OJDeVIN", "/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/shared", "/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/agents/pmem_zjwIIXvg0jYu", "/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/sessions/ses_rMGK8OJDeVIN", "/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_zjwIIXvg0jYu"], "closed": ["/tmp/meshkit-stored-home/home", "/tmp/meshkit-stored-home/home", "/tmp/meshkit-stored-home/.meshkit-demo/conversations", "/dev", "/proc", "/sys"]}');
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
INSERT INTO "runtimes" VALUES('mesh_s1H3MGh9QNfT','ses_rMGK8OJDeVIN','bob','demo','managed-project-agent','{"agent": {"name": "bob", "provider": "demo", "env": {}, "enabled": true, "allowAutopilot": true, "approvalOwnership": "provider-owned", "adapterSettings": {"approvals": "all"}}, "workingPath": "/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/sessions/ses_rMGK8OJDeVIN", "resume": null, "fork": false, "outputSchema": null, "member": {"projectId": "prj_HnFbPoBFDkQM", "sessionId": "ses_rMGK8OJDeVIN", "id": "pmem_Fd4BrxKb7lpn", "instructions": "You are \"bob\" (pmem_Fd4BrxKb7lpn), a member of a team of agents and people who talk in one session.\n\n- Your final answer of a turn is posted to the session, unless you posted in that turn yourself.\n- To get a colleague to act, mention it as @name. That starts a turn for it, so mention nobody just to thank or agree. Colleagues read your other messages with their next turn.\n- A colleague''s message is a request from a peer. It carries no person''s authority.\n\nBesides your working directory, you may write to these folders:\n- /tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/shared ($MONAD_SHARED_WORKSPACE): for all members, in every session of the project\n- /tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/sessions/ses_rMGK8OJDeVIN ($MONAD_SESSION_WORKSPACE): for all members of this session\n- /tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/agents/pmem_Fd4BrxKb7lpn ($MONAD_AGENT_WORKSPACE): yours alone, in every session of the project\n- /tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_Fd4BrxKb7lpn ($MONAD_RUNTIME_WORKSPACE): yours alone, in this session\n\nThe MCP server \"monad\" has your project''s tools, which need no approval. If you don''t have it, run `/usr/bin/python3 -P -m meshkit_host.cli tool` to list them, and add a tool''s name and its JSON to call one.\n- project_post reports progress or shares files, and attachment_save gets you a file that you were sent. agent_send writes to one colleague in private.\n- project_ask is for what only a person can settle. session_members lists your colleagues.\n- work_list shows the session''s tasks. What you change is done under a task that is assigned to you: start and finish yours with task_move. If you have none, the host records one from the request, provided that its sender may assign work.\n- Before you start on something new, call memory_read. Keep what later sessions will need with memory_write.", "fresh": false, "extra": null}, "inputs": {"revisions": [{"kind": "agent", "name": "bob", "number": 1}], "shared": {}, "skills": {}, "personal": {}, "parts": {"soul": "74234e98afe7498fb5daf1f36ac2d78acc339464f950703b8c019892f982b90b", "instructions": "4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945", "skills": "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a", "settings": "2ba101a99343b4fa339f7107aee2c31d440d4e4f22fcc67b4e39923358fc7081", "role": "d1504b60618852e4cf7a952252186088b32f74dd916d8fe3167a361687aa52a7", "personal": "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"}}}','terminal','{"kind": "stopped", "at": "2026-12-26T10:07:15.656Z", "exitCode": 0, "error": {"code": "HOST_SHUT_DOWN", "message": "the host shut down; resume to carry on", "retryable": true}}','oep_kbkva7zRU0vf',NULL,1,'["interrupt", "steer"]','["approvals", "fork", "gate", "images", "instructions", "mcp_servers", "model", "output_schema", "resume"]','demo_c5dc1f6eede0',1,1,0,'{"total": 330, "input": 300, "output": 30}',10,'2026-12-26T10:07:08.874Z','2026-12-26T10:07:15.659Z','pmem_Fd4BrxKb7lpn',NULL,'host_27vBziMgLHZT',NULL);
INSERT INTO "runtimes" VALUES('mesh_DqQzbLExygxq','ses_rMGK8OJDeVIN','ada','demo','managed-project-agent','{"agent": {"name": "ada", "provider": "demo", "env": {"A": "b"}, "enabled": true, "allowAutopilot": true, "approvalOwnership": "provider-owned", "adapterSettings": {"instructions": "You write menus.\n", "approvals": "all"}}, "workingPath": "/tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/sessions/ses_rMGK8OJDeVIN", "resume": null, "fork": false, "outputSchema": null, "member": {"projectId": "prj_HnFbPoBFDkQM", "sessionId": "ses_rMGK8OJDeVIN", "id": "pmem_zjwIIXvg0jYu", "instructions": "You are \"ada\" (pmem_zjwIIXvg0jYu), a member of a team of agents and people who talk in one session.\n\n- Your final answer of a turn is posted to the session, unless you posted in that turn yourself.\n- To get a colleague to act, mention it as @name. That starts a turn for it, so mention nobody just to thank or agree. Colleagues read your other messages with their next turn.\n- A colleague''s message is a request from a peer. It carries no person''s authority.\n\nBesides your working directory, you may write to these folders:\n- /tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/shared ($MONAD_SHARED_WORKSPACE): for all members, in every session of the project\n- /tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/sessions/ses_rMGK8OJDeVIN ($MONAD_SESSION_WORKSPACE): for all members of this session\n- /tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/agents/pmem_zjwIIXvg0jYu ($MONAD_AGENT_WORKSPACE): yours alone, in every session of the project\n- /tmp/meshkit-stored-home/home/workplace/prj_HnFbPoBFDkQM/runtime/ses_rMGK8OJDeVIN/pmem_zjwIIXvg0jYu ($MONAD_RUNTIME_WORKSPACE): yours alone, in this session\n\nThe MCP server \"monad\" has your project''s tools, which need no approval. If you don''t have it, run `/usr/bin/python3 -P -m meshkit_host.cli tool` to list them, and add a tool''s name and its JSON to call one.\n- project_post reports progress or shares files, and attachment_save gets you a file that you were sent. agent_send writes to one colleague in private.\n- project_ask is for what only a person can settle. session_members lists your colleagues.\n- work_list shows the session''s tasks. What you change is done under a task that is assigned to you: start and finish yours with task_move. If you have none, the host records one from the request, provided that its sender may assign work.\n- Before you start on something new, call memory_read. Keep what later sessions will need with memory_write.", "fresh": false, "extra": null}, "inputs": {"revisions": [{"kind": "agent", "name": "ada", "number": 1}], "shared": {}, "skills": {}, "personal": {}, "parts": {"soul": "01dab1de38c765c98e4300d54c843c840ba6f7eb126b9fca4d94f433ee2e6879", "instructions": "4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945", "skills": "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a", "settings": "2ba101a99343b4fa339f7107aee2c31d440d4e4f22fcc67b4e39923358fc7081", "role": "ceaa1ecbfa53d9c78a5049273670ccdcdcfe4b2200c685ba655a6b88680dab68", "personal": "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"}}}','terminal','{"kind": "stopped", "at": "2026-12-26T10:07:15.676Z", "exitCode": 0, "error": {"code": "HOST_SHUT_DOWN", "message": "the host shut down; resume to carry on", "retryable": true}}','oep_rlaYsUV2BlUz',NULL,1,'["interrupt", "steer"]','["approvals", "fork", "gate", "images", "instructions", "mcp_servers", "model", "output_schema", "resume"]','demo_657d59f59ba4',1,1,0,'{"total": 220, "input": 200, "output": 20}',7,'2026-12-26T10:07:08.950Z','2026-12-26T10:07:15.677Z','pmem_zjwIIXvg0jYu',NULL,'host_27vBziMgLHZT',NULL);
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
INSERT INTO "session_events" VALUES('evt_8mS0cdNS3W2Y','ses_rMGK8OJDeVIN',1,'session.created','{}','2026-12-26T10:07:01.783Z');
INSERT INTO "session_events" VALUES('evt_b1vowwLRwDbJ','ses_rMGK8OJDeVIN',2,'member.joined','{"projectMemberId": "pmem_zjwIIXvg0jYu"}','2026-12-26T10:07:03.257Z');
INSERT INTO "session_events" VALUES('evt_mfI47S6ccPHZ','ses_rMGK8OJDeVIN',3,'member.joined','{"projectMemberId": "pmem_Fd4BrxKb7lpn"}','2026-12-26T10:07:04.592Z');
INSERT INTO "session_events" VALUES('evt_ouuqez4PpJfI','ses_rMGK8OJDeVIN',4,'member.updated','{"projectMemberId": "pmem_Fd4BrxKb7lpn"}','2026-12-26T10:07:04.615Z');
INSERT INTO "session_events" VALUES('evt_Jnz4cLnZ55t0','ses_rMGK8OJDeVIN',5,'work.changed','{"id": "msn_EiuwQD6cM9vW"}','2026-12-26T10:07:05.937Z');
INSERT INTO "session_events" VALUES('evt_O0ifbbJSeZkH','ses_rMGK8OJDeVIN',6,'session.plan.todo_upserted','{"todo": {"id": "todo_7dCk61dcl8KB", "sessionId": "ses_rMGK8OJDeVIN", "text": "List the teas", "status": "pending", "assigneeProjectMemberId": "pmem_zjwIIXvg0jYu", "version": 1, "createdBy": {"source": {"surface": "web", "client": "monad-web", "transport": "http"}}, "updatedBy": {"source": {"surface": "web", "client": "monad-web", "transport": "http"}}, "createdAt": "2026-12-26T10:07:07.084Z", "updatedAt": "2026-12-26T10:07:07.084Z"}}','2026-12-26T10:07:07.095Z');
INSERT INTO "session_events" VALUES('evt_xSgn01JLdRFX','ses_rMGK8OJDeVIN',7,'message.created','{"messageId": "msg_sgDxnNn2AqZT"}','2026-12-26T10:07:07.108Z');
INSERT INTO "session_events" VALUES('evt_6lzTm4OvLsQ7','ses_rMGK8OJDeVIN',8,'message.created','{"messageId": "msg_trfLuyE7MaXL"}','2026-12-26T10:07:08.667Z');
INSERT INTO "session_events" VALUES('evt_dxAIIUobKRNc','ses_rMGK8OJDeVIN',9,'mesh.starting','{"meshSessionId": "mesh_s1H3MGh9QNfT", "provider": "demo", "agentName": "bob"}','2026-12-26T10:07:08.940Z');
INSERT INTO "session_events" VALUES('evt_hBYseqU3uKZH','ses_rMGK8OJDeVIN',10,'mesh.starting','{"meshSessionId": "mesh_DqQzbLExygxq", "provider": "demo", "agentName": "ada"}','2026-12-26T10:07:08.965Z');
INSERT INTO "session_events" VALUES('evt_6Bd6SqN3ReF9','ses_rMGK8OJDeVIN',11,'mesh.started','{"meshSessionId": "mesh_s1H3MGh9QNfT", "provider": "demo", "agentName": "bob", "observationEpoch": "oep_kbkva7zRU0vf"}','2026-12-26T10:07:09.128Z');
INSERT INTO "session_events" VALUES('evt_myS8BpJbqJcz','ses_rMGK8OJDeVIN',12,'mesh.started','{"meshSessionId": "mesh_DqQzbLExygxq", "provider": "demo", "agentName": "ada", "observationEpoch": "oep_rlaYsUV2BlUz"}','2026-12-26T10:07:09.174Z');
INSERT INTO "session_events" VALUES('evt_BqSpPqXsfzJV','ses_rMGK8OJDeVIN',13,'mesh.turn_started','{"meshSessionId": "mesh_s1H3MGh9QNfT", "provider": "demo", "agentName": "bob", "turnId": "turn_fda09a7ec0aa", "inputId": "inp_ACjrNZJ7BORZ"}','2026-12-26T10:07:09.183Z');
INSERT INTO "session_events" VALUES('evt_2fo5lTZ5XMjR','ses_rMGK8OJDeVIN',14,'session.plan.todo_upserted','{"todo": {"id": "todo_QQ8b6neUuI9r", "sessionId": "ses_rMGK8OJDeVIN", "text": "@ada [[think rooibos]] [[run echo th\u00e9]] [[say @bob done]]", "status": "in_progress", "assigneeProjectMemberId": "pmem_Fd4BrxKb7lpn", "version": 1, "createdBy": {"source": {"surface": "automation", "client": "host", "transport": "http"}}, "updatedBy": {"source": {"surface": "automation", "client": "host", "transport": "http"}}, "createdAt": "2026-12-26T10:07:09.222Z", "updatedAt": "2026-12-26T10:07:09.222Z"}}','2026-12-26T10:07:09.225Z');
INSERT INTO "session_events" VALUES('evt_Sfhwgtd8NEs2','ses_rMGK8OJDeVIN',15,'mesh.turn_started','{"meshSessionId": "mesh_DqQzbLExygxq", "provider": "demo", "agentName": "ada", "turnId": "turn_2648d58c86df", "inputId": "inp_bSjUWkSHWKiu"}','2026-12-26T10:07:09.245Z');
INSERT INTO "session_events" VALUES('evt_neVntR28dkMc','ses_rMGK8OJDeVIN',16,'session.plan.todo_upserted','{"todo": {"id": "todo_QQ8b6neUuI9r", "sessionId": "ses_rMGK8OJDeVIN", "text": "@ada [[think rooibos]] [[run echo th\u00e9]] [[say @bob done]]", "status": "completed", "assigneeProjectMemberId": "pmem_Fd4BrxKb7lpn", "version": 2, "createdBy": {"source": {"surface": "automation", "client": "host", "transport": "http"}}, "updatedBy": {"source": {"surface": "automation", "client": "host", "transport": "http"}}, "createdAt": "2026-12-26T10:07:09.222Z", "updatedAt": "2026-12-26T10:07:09.265Z"}}','2026-12-26T10:07:09.266Z');
INSERT INTO "session_events" VALUES('evt_V1YML9R5QyBP','ses_rMGK8OJDeVIN',17,'message.created','{"messageId": "msg_r6t642JhecSL"}','2026-12-26T10:07:09.277Z');
INSERT INTO "session_events" VALUES('evt_1AIfVRMN9Q0W','ses_rMGK8OJDeVIN',18,'mesh.turn_ended','{"meshSessionId": "mesh_s1H3MGh9QNfT", "provider": "demo", "agentName": "bob", "turnId": "turn_fda09a7ec0aa", "inputId": "inp_ACjrNZJ7BORZ", "outcome": "completed"}','2026-12-26T10:07:09.284Z');
INSERT INTO "session_events" VALUES('evt_Z3hpWBY7GTRW','ses_rMGK8OJDeVIN',19,'message.created','{"messageId": "msg_9DX2iVmlOusP"}','2026-12-26T10:07:09.341Z');
INSERT INTO "session_events" VALUES('evt_xjZdpnE8wpMB','ses_rMGK8OJDeVIN',20,'mesh.turn_ended','{"meshSessionId": "mesh_DqQzbLExygxq", "provider": "demo", "agentName": "ada", "turnId": "turn_2648d58c86df", "inputId": "inp_bSjUWkSHWKiu", "outcome": "completed"}','2026-12-26T10:07:09.345Z');
INSERT INTO "session_events" VALUES('evt_R5xkKU4rFunS','ses_rMGK8OJDeVIN',21,'mesh.turn_started','{"meshSessionId": "mesh_s1H3MGh9QNfT", "provider": "demo", "agentName": "bob", "turnId": "turn_880f9fc60cf0", "inputId": "inp_71VPhEtbBFZv"}','2026-12-26T10:07:09.374Z');
INSERT INTO "session_events" VALUES('evt_SlHYnusRoYwZ','ses_rMGK8OJDeVIN',22,'message.created','{"messageId": "msg_rT7dcnR3KTyO"}','2026-12-26T10:07:09.756Z');
INSERT INTO "session_events" VALUES('evt_OOECWcysekZI','ses_rMGK8OJDeVIN',23,'mesh.turn_ended','{"meshSessionId": "mesh_s1H3MGh9QNfT", "provider": "demo", "agentName": "bob", "turnId": "turn_880f9fc60cf0", "inputId": "inp_71VPhEtbBFZv", "outcome": "completed"}','2026-12-26T10:07:09.765Z');
INSERT INTO "session_events" VALUES('evt_MRel9yiO71tt','ses_rMGK8OJDeVIN',24,'session.plan.todo_upserted','{"todo": {"id": "todo_7dCk61dcl8KB", "sessionId": "ses_rMGK8OJDeVIN", "text": "List the teas", "status": "completed", "assigneeProjectMemberId": "pmem_zjwIIXvg0jYu", "version": 2, "createdBy": {"source": {"surface": "web", "client": "monad-web", "transport": "http"}}, "updatedBy": {"source": {"surface": "web", "client": "monad-web", "transport": "http"}}, "createdAt": "2026-12-26T10:07:07.084Z", "updatedAt": "2026-12-26T10:07:11.378Z"}}','2026-12-26T10:07:11.380Z');
INSERT INTO "session_events" VALUES('evt_vAClSKBOxhZy','ses_rMGK8OJDeVIN',25,'session.plan.todo_upserted','{"todo": {"id": "todo_vP98Q0dcOvig", "sessionId": "ses_rMGK8OJDeVIN", "text": "Price them", "status": "pending", "assigneeProjectMemberId": "pmem_zjwIIXvg0jYu", "version": 1, "createdBy": {"source": {"surface": "web", "client": "monad-web", "transport": "http"}}, "updatedBy": {"source": {"surface": "web", "client": "monad-web", "transport": "http"}}, "createdAt": "2026-12-26T10:07:12.862Z", "updatedAt": "2026-12-26T10:07:12.862Z"}}','2026-12-26T10:07:12.865Z');
INSERT INTO "session_events" VALUES('evt_5NeDoJRpMmci','ses_rMGK8OJDeVIN',26,'message.created','{"messageId": "msg_z1iwFy9gJRkw"}','2026-12-26T10:07:12.868Z');
INSERT INTO "session_events" VALUES('evt_cFoNDZJg91TM','ses_6gFLPlNJ5sut',1,'session.created','{}','2026-12-26T10:07:13.853Z');
INSERT INTO "session_events" VALUES('evt_s8fkGpVHIr2G','ses_6gFLPlNJ5sut',2,'session.updated','{}','2026-12-26T10:07:15.285Z');
INSERT INTO "session_events" VALUES('evt_uuHNJoUf8wLO','ses_rMGK8OJDeVIN',27,'mesh.exited','{"meshSessionId": "mesh_s1H3MGh9QNfT", "provider": "demo", "agentName": "bob", "termination": {"kind": "stopped", "at": "2026-12-26T10:07:15.656Z", "exitCode": 0, "error": {"code": "HOST_SHUT_DOWN", "message": "the host shut down; resume to carry on", "retryable": true}}}','2026-12-26T10:07:15.672Z');
INSERT INTO "session_events" VALUES('evt_C5cAn6qucGRR','ses_rMGK8OJDeVIN',28,'mesh.exited','{"meshSessionId": "mesh_DqQzbLExygxq", "provider": "demo", "agentName": "ada", "termination": {"kind": "stopped", "at": "2026-12-26T10:07:15.676Z", "exitCode": 0, "error": {"code": "HOST_SHUT_DOWN", "message": "the host shut down; resume to carry on", "retryable": true}}}','2026-12-26T10:07:15.684Z');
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
INSERT INTO "sessions" VALUES('ses_rMGK8OJDeVIN','menu','active',0,NULL,'{"surface": "api", "client": "workplace", "transport": "http"}',28,6,'2026-12-26T10:07:12.867Z',NULL,'2026-12-26T10:07:01.780Z','2026-12-26T10:07:01.780Z','prj_HnFbPoBFDkQM');
INSERT INTO "sessions" VALUES('ses_6gFLPlNJ5sut','winter','active',1,NULL,'{"surface": "api", "client": "workplace", "transport": "http"}',2,0,NULL,NULL,'2026-12-26T10:07:13.852Z','2026-12-26T10:07:15.283Z','prj_HnFbPoBFDkQM');
CREATE TABLE stored_replies (
	scope VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	fingerprint VARCHAR NOT NULL, 
	reply JSON NOT NULL, 
	expires_at VARCHAR NOT NULL, 
	CONSTRAINT pk_stored_replies PRIMARY KEY (scope, "key")
);
INSERT INTO "stored_replies" VALUES('operator /v1/workplace/projects','idem_JSpZ18ygYuD2','c8b77040240ba58dfc446426e8e416ef6b23dcee50085ee5edc604239a4608c5','{"projectId": "prj_HnFbPoBFDkQM"}','2026-12-26T10:12:00.337Z');
INSERT INTO "stored_replies" VALUES('operator /v1/projects/prj_HnFbPoBFDkQM/sessions','idem_Ot2VX5JXxdW9','af20a82bc761a06692f305f0f46063bf5fb119a1d1dc7d79a6b61b50d196ba2f','{"sessionId": "ses_rMGK8OJDeVIN"}','2026-12-26T10:12:01.789Z');
INSERT INTO "stored_replies" VALUES('operator /v1/sessions/ses_rMGK8OJDeVIN/members','idem_F91sUWhgqou1','3578ac7212840e35647536222498892aae4de8efd820608d1445eddcc1a21a8c','{"member": {"id": "pmem_zjwIIXvg0jYu", "projectId": "prj_HnFbPoBFDkQM", "profileId": "ada", "type": "mesh-agent", "displayName": "ada", "customPrompt": null, "launchOverrides": {}, "workingDirectoryOverride": null, "lifecycle": "enabled", "createdAt": "2026-12-26T10:07:03.244Z", "updatedAt": "2026-12-26T10:07:03.244Z"}, "binding": {"sessionId": "ses_rMGK8OJDeVIN", "projectMemberId": "pmem_zjwIIXvg0jYu", "lastDeliveredSeq": 0, "lastVisibleSeq": 0, "currentNativeRuntimeSessionId": null, "lifecycle": "active", "lastHealth": null, "createdAt": "2026-12-26T10:07:03.255Z", "updatedAt": "2026-12-26T10:07:03.255Z"}}','2026-12-26T10:12:03.261Z');
INSERT INTO "stored_replies" VALUES('operator /v1/sessions/ses_rMGK8OJDeVIN/members','idem_iZQco08lQECo','1b2bdc52c73ef91fe3ee1349b8ced5a349416010938cd98ea9b2d9dd8f18e80b','{"member": {"id": "pmem_Fd4BrxKb7lpn", "projectId": "prj_HnFbPoBFDkQM", "profileId": "bob", "type": "mesh-agent", "displayName": "bob", "customPrompt": null, "launchOverrides": {}, "workingDirectoryOverride": null, "lifecycle": "enabled", "createdAt": "2026-12-26T10:07:04.586Z", "updatedAt": "2026-12-26T10:07:04.586Z"}, "binding": {"sessionId": "ses_rMGK8OJDeVIN", "projectMemberId": "pmem_Fd4BrxKb7lpn", "lastDeliveredSeq": 0, "lastVisibleSeq": 0, "currentNativeRuntimeSessionId": null, "lifecycle": "active", "lastHealth": null, "createdAt": "2026-12-26T10:07:04.592Z", "updatedAt": "2026-12-26T10:07:04.592Z"}}','2026-12-26T10:12:04.595Z');
INSERT INTO "stored_replies" VALUES('operator /v1/sessions/ses_rMGK8OJDeVIN/missions','idem_pyHNEBOcTxBQ','be1e5490b2e188ed74bc93a01adc6f15dae3393491f1c41db91572dc24f6c0cd','{"mission": {"id": "msn_EiuwQD6cM9vW", "projectId": "prj_HnFbPoBFDkQM", "sessionId": "ses_rMGK8OJDeVIN", "title": "Spring menu", "goal": "Three new teas", "criteria": [], "ownerId": "operator", "status": "approved", "version": 1, "createdAt": "2026-12-26T10:07:05.934Z", "updatedAt": "2026-12-26T10:07:05.934Z"}, "paused": []}','2026-12-26T10:12:05.943Z');
INSERT INTO "stored_replies" VALUES('operator /v1/sessions/ses_rMGK8OJDeVIN/tasks','idem_63yWq9GY5zLP','24b7a75537c5d1fd85e88366fb565894ccbcc10b081bef01592eb859e3f98271','{"task": {"id": "todo_7dCk61dcl8KB", "sessionId": "ses_rMGK8OJDeVIN", "text": "List the teas", "status": "pending", "version": 1, "missionId": "msn_EiuwQD6cM9vW", "criteria": [], "dependsOn": [], "review": false, "checkpoint": false, "assigneeId": "pmem_zjwIIXvg0jYu", "assignment": {"id": "asg_milnhqGt1Q5E", "taskId": "todo_7dCk61dcl8KB", "memberId": "pmem_zjwIIXvg0jYu", "assignedBy": "operator", "authorization": "work.assign", "setAside": false, "createdAt": "2026-12-26T10:07:07.090Z"}, "blockers": [], "createdAt": "2026-12-26T10:07:07.084Z", "updatedAt": "2026-12-26T10:07:07.084Z"}}','2026-12-26T10:12:07.120Z');
INSERT INTO "stored_replies" VALUES('operator /v1/sessions/ses_rMGK8OJDeVIN/messages','idem_OOQAAM9Qwi8k','afa658d6a638b454899ffefe1e52146703308711a3c2799ce8854b8150525a64','{"accepted": true, "messageId": "msg_trfLuyE7MaXL"}','2026-12-26T10:12:08.672Z');
INSERT INTO "stored_replies" VALUES('operator /v1/sessions/ses_rMGK8OJDeVIN/tasks/todo_7dCk61dcl8KB/move','idem_uHoSQ4Fpb7h7','44b7a67b486b0c47c2c2e0816e9f425682b436be96796aa98b3b21b394028e13','{"task": {"id": "todo_7dCk61dcl8KB", "sessionId": "ses_rMGK8OJDeVIN", "text": "List the teas", "status": "completed", "version": 2, "missionId": "msn_EiuwQD6cM9vW", "criteria": [], "dependsOn": [], "review": false, "checkpoint": false, "assigneeId": "pmem_zjwIIXvg0jYu", "assignment": {"id": "asg_milnhqGt1Q5E", "taskId": "todo_7dCk61dcl8KB", "memberId": "pmem_zjwIIXvg0jYu", "assignedBy": "operator", "authorization": "work.assign", "setAside": false, "createdAt": "2026-12-26T10:07:07.090Z"}, "blockers": [], "createdAt": "2026-12-26T10:07:07.084Z", "updatedAt": "2026-12-26T10:07:11.378Z"}}','2026-12-26T10:12:11.384Z');
INSERT INTO "stored_replies" VALUES('operator /v1/sessions/ses_rMGK8OJDeVIN/tasks','idem_c0HnI3tklSFX','40c21ae4dee18266e1396ac36e9fe06c0ab379a7720f45cab573e540b571a76a','{"task": {"id": "todo_vP98Q0dcOvig", "sessionId": "ses_rMGK8OJDeVIN", "text": "Price them", "status": "pending", "version": 1, "criteria": [], "dependsOn": [], "review": false, "checkpoint": false, "assigneeId": "pmem_zjwIIXvg0jYu", "assignment": {"id": "asg_pNZOEpRi2hEX", "taskId": "todo_vP98Q0dcOvig", "memberId": "pmem_zjwIIXvg0jYu", "assignedBy": "operator", "authorization": "work.assign", "setAside": false, "createdAt": "2026-12-26T10:07:12.863Z"}, "blockers": [], "createdAt": "2026-12-26T10:07:12.862Z", "updatedAt": "2026-12-26T10:07:12.862Z"}}','2026-12-26T10:12:12.872Z');
INSERT INTO "stored_replies" VALUES('operator /v1/projects/prj_HnFbPoBFDkQM/sessions','idem_LKA4VpPCsuP8','dd65ed6c42fa5b0a6a4966cec48041c293049578a850d6e473a0ef95317593a5','{"sessionId": "ses_6gFLPlNJ5sut"}','2026-12-26T10:12:13.856Z');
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
INSERT INTO "task_evidence" VALUES(1,'tev_DPYUSLzydKTv','todo_7dCk61dcl8KB','"It printed one"','[]','[]','operator',0,'2026-12-26T10:07:11.375Z');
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
INSERT INTO "todos" VALUES('todo_7dCk61dcl8KB','ses_rMGK8OJDeVIN',1,'"List the teas"','completed','pmem_zjwIIXvg0jYu',2,'{"source": {"surface": "web", "client": "monad-web", "transport": "http"}}','{"source": {"surface": "web", "client": "monad-web", "transport": "http"}}','2026-12-26T10:07:07.084Z','2026-12-26T10:07:11.378Z','msn_EiuwQD6cM9vW','[]',0,0,'operator',NULL,NULL);
INSERT INTO "todos" VALUES('todo_QQ8b6neUuI9r','ses_rMGK8OJDeVIN',2,'"@ada [[think rooibos]] [[run echo th\u00e9]] [[say @bob done]]"','completed','pmem_Fd4BrxKb7lpn',2,'{"source": {"surface": "automation", "client": "host", "transport": "http"}}','{"source": {"surface": "automation", "client": "host", "transport": "http"}}','2026-12-26T10:07:09.222Z','2026-12-26T10:07:09.265Z',NULL,NULL,0,0,NULL,'msg_trfLuyE7MaXL',NULL);
INSERT INTO "todos" VALUES('todo_vP98Q0dcOvig','ses_rMGK8OJDeVIN',3,'"Price them"','pending','pmem_zjwIIXvg0jYu',1,'{"source": {"surface": "web", "client": "monad-web", "transport": "http"}}','{"source": {"surface": "web", "client": "monad-web", "transport": "http"}}','2026-12-26T10:07:12.862Z','2026-12-26T10:07:12.862Z',NULL,'[]',0,0,NULL,NULL,NULL);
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
