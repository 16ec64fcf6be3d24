// People add these two.
export const START_LABEL = "legion";
export const APPROVED_LABEL = "approved";

// Legion adds these two, to say what a task waits for.
export const NEEDS_APPROVAL = "needs-approval";
export const NEEDS_INPUT = "user-input-needed";

export const OWN_LABELS = [START_LABEL, APPROVED_LABEL, NEEDS_APPROVAL, NEEDS_INPUT];
