import { readPersonReviews, readReviewState, readReviewText } from "../../github/reviews.ts";
import type { ReviewFacets } from "../../pipeline/review/types.ts";
import { visibleText } from "../../text/visible.ts";
import type { World } from "../observe.ts";
import type { Pass } from "../pass.ts";
import type { Readers } from "./readers.ts";

export function reviewReaders({ api }: Pass, { pull }: World): Readers<ReviewFacets> {
  const number = pull?.number ?? 0;
  return {
    reviews: () => readPersonReviews(api, number),
    reviewText: async (id) => (await readReviewText(api, number, id)).map(visibleText),
    reviewState: () => readReviewState(api, number),
  };
}
