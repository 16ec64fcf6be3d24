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
    async reviewText(id) {
      const { body, comments } = await readReviewText(api, number, id);
      return { body: visibleText(body), comments: comments.map((one) => ({ ...one, body: visibleText(one.body) })) };
    },
    reviewState: () => readReviewState(api, number),
  };
}
