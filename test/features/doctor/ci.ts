/** A workflow that gives every pull request the check `test`. */
export const CI = {
  ".github/workflows/ci.yml": "on: pull_request\njobs: {test: {runs-on: ubuntu-latest, steps: [{run: 'true'}]}}\n",
};
