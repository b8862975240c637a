# Points to look at in one frame.

std_msgs/Header header  # the picture's stamp and optical frame; on `fixate`, a zero stamp means the next picture
Fixation[] fixations    # best first
