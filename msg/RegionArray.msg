# Every object known in one picture.

std_msgs/Header header  # the picture's stamp; the frame of centroids and boxes (`camera_frame`, or `target_frame`)
string camera_frame     # the reference camera's optical frame, which pixels and `depth` refer to
uint32 image_width      # px
uint32 image_height     # px
float64[12] projection  # px: the picture's 3x4 matrix, row by row; all zero without calibration
Region[] regions        # the answers to this frame's requests first, in the order asked
Relation[] relations    # one for each pair of regions that touch in the picture
bool monocular          # true if the order had no depth to go by
