const TEST_FILE = /(?:^|\/)(?:tests?|__tests__|specs?|e2e)\/|(?:^|\/)test_[^/]*$|[._](?:test|spec)\.\w+$/;
const PROSE = /\.(?:mdx?|rst|txt|adoc)$/i;

export const isTestFile = (path: string) => TEST_FILE.test(path);
export const isProse = (path: string) => PROSE.test(path);
