# A point in the reference camera's rectified picture.

float64 x      # px, to the right; the first pixel's centre is 0
float64 y      # px, downwards
float64 score  # 0 to 1, how salient the point is; ignored on a point that a user sends
