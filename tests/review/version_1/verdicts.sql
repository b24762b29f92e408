BEGIN TRANSACTION;
CREATE TABLE plans (
        sequence INTEGER PRIMARY KEY,
        max_bad REAL NOT NULL,
        confidence REAL NOT NULL,
        tolerate INTEGER NOT NULL,
        seed INTEGER NOT NULL,
        saved TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')));
INSERT INTO "plans" VALUES(1,0.1,0.9,1,7,'2027-01-02T08:53:39.173Z');
CREATE TABLE verdicts (
        sequence INTEGER PRIMARY KEY,
        item TEXT NOT NULL,
        seen TEXT NOT NULL,
        verdict TEXT CHECK (verdict IN ('good', 'bad', 'unsure')),
        note TEXT NOT NULL,
        reading TEXT NOT NULL,
        saved TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')));
INSERT INTO "verdicts" VALUES(1,'["page.png","a",1,null]','cb8df940c5c3fa4acd954b5b190d44fc','good','','resized','2027-01-02T08:53:39.212Z');
INSERT INTO "verdicts" VALUES(2,'["page.png","a",1,null]','cb8df940c5c3fa4acd954b5b190d44fc','bad','合計 is cut','resized','2027-01-02T08:53:39.218Z');
INSERT INTO "verdicts" VALUES(3,'["page.png",null,1,[10,10,500,500]]','ae77d262a74fa8d8c529910bb4991712','good','','resized','2027-01-02T08:53:39.219Z');
COMMIT;
PRAGMA application_id = 1129792086;
PRAGMA user_version = 1;
