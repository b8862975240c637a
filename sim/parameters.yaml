# The default params_file of sim.launch.py: a simulated head can do no harm, so it is switched on.
/**/gaze_node:
  ros__parameters:
    enabled: true
