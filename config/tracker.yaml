# Parameters of the tracker and the follower, with their defaults.
/**:
  ros__parameters:

    # ---- Start-up. Fixed once the tracker node runs.

    # A shipped model's name, or the path of a bundle.
    # Takes text.
    model: "concattrk"

    # What runs the network; auto takes the fastest that is installed.
    # Takes one of auto, tensorrt, torch, cpu, torch-eager.
    backend: "auto"

    # CPU threads for the network.
    # Takes a whole number from 1 to 256.
    threads: 1

    # x,y,w,h of a target in the first frame that arrives. Empty waits for ~/select.
    # Takes text.
    initial_box: ""

    # ---- Tracking. These can change while the node runs. A model's tuned values, in its manifest.json, replace the defaults.

    # Frame rate assumed when a stamp is missing or does not advance.
    # Takes a number from 0.1 to 1000 Hz.
    # fps: 30.0

    # Preference for staying put. Higher resists look-alikes but lags fast motion.
    # Takes a number from 0 to 1.
    # window: 0.3

    # How strongly a change of size or shape counts against a candidate.
    # Takes a number from 0 to 2.
    # shape_penalty: 0.1

    # How fast the box takes on a new size. Lower is steadier.
    # Takes a number from 0 to 1.
    # size_rate: 0.7

    # How far the box keeps the selection's own margins. At 0 it fits the object as the network sees it.
    # Takes a number from 0 to 1.
    # selection_fit: 0.8

    # The network looks at least this often; in between, a target that has hardly changed is followed by its pixels. At 0 the network sees every frame.
    # Takes a number from 0 to 0.2 s.
    # look_interval: 0.15

    # A target in doubt needs this score to be tracked again.
    # Takes a number from 0 to 1.
    # sure_score: 0.5

    # Below this score a tracked target is in doubt.
    # Takes a number from 0 to 1.
    # lost_score: 0.3

    # Below this score nothing is there: the target is lost and the box coasts.
    # Takes a number from 0 to 1.
    # noise_score: 0.08

    # A second candidate with this share of the best score competes with it.
    # Takes a number from 0 to 1.
    # rival_ratio: 0.7

    # How long doubt stays uncertain before it is lost.
    # Takes a number from 0 to 60 s.
    # lost_after: 0.3

    # Search the whole frame for a lost target, and not only where it vanished.
    # Takes true or false.
    # search: true

    # After this long in doubt or with no camera, wait for a new selection.
    # Takes a number from 0.1 to 86400 s.
    # give_up_after: 30.0

    # Frames in a row on which a lost target must pass for itself.
    # Takes a whole number from 1 to 100.
    # confirm_frames: 3

    # Similarity to its known views that a lost target needs. Lower finds more, strangers included.
    # Takes a number from -1 to 1.
    # recovery_similarity: 0.64

    # The same for a target that never left the box.
    # Takes a number from -1 to 1.
    # nearby_similarity: 0.56

    # How like its earlier views a typical target stays. A steadier one must match more closely.
    # Takes a number from -1 to 1.
    # usual_similarity: 0.88

    # A neighbour this similar is a twin, told apart by motion alone.
    # Takes a number from -1 to 1.
    # twin_similarity: 0.84

    # Nothing less similar than this to the first template is accepted.
    # Takes a number from -1 to 1.
    # first_similarity: 0.35

    # How much more a lost target must resemble its own views than any known look-alike.
    # Takes a number from 0 to 1.
    # stranger_margin: 0.08

    # A selection this similar to the boxes beside it does not stand out, and stays uncertain.
    # Takes a number from 0 to 2.
    # background_similarity: 0.55

    # What a fresh view is fused with: the first template (anchored) or the current one (recursive, Eq. 6).
    # Takes one of anchored, recursive, off.
    # refresh_rule: "anchored"

    # Time between template refreshes.
    # Takes a number from 0.01 to 3600 s.
    # refresh_interval: 0.333

    # A refresh needs at least this score.
    # Takes a number from 0 to 1.
    # refresh_score: 0.5

    # A refresh needs this cosine similarity to the first template (a).
    # Takes a number from -1 to 1.
    # similarity_low: 0.5

    # A view more similar than this adds nothing and is skipped (b).
    # Takes a number from -1 to 1.
    # similarity_high: 1.0

    # ---- Camera and selection. These can change while the node runs.

    # Without a frame for this long, the state is no_camera.
    # Takes a number from 0.05 to 60 s.
    camera_timeout: 0.5

    # The same picture for this long is no_camera too.
    # Takes a number from 0.05 to 86400 s.
    frozen_timeout: 1.0

    # A box may be drawn on a frame this old. Frames are kept that long, up to 1 GiB.
    # Takes a number from 0 to 10 s.
    selection_max_age: 2.0

    # How long a selection waits for a frame that has not come.
    # Takes a number from 0 to 60 s.
    selection_wait: 2.0

    # No position is given for a nearer target.
    # Takes a number from 0 to 1000 m.
    min_depth: 0.2

    # Nor for a farther one: a D435's error grows fast past 3 m.
    # Takes a number from 0 to 1000 m.
    max_depth: 5.0

    # Greatest gap between a depth and a colour frame's stamps.
    # Takes a number from 0 to 1 s.
    depth_tolerance: 0.02

    # ---- Overlay. These can change while the node runs.

    # The overlay is drawn at about this rate at most.
    # Takes a number from 0.1 to 120 Hz.
    overlay_rate: 15.0

    # JPEG quality of the compressed overlay. Lower it for a slow link.
    # Takes a whole number from 1 to 100.
    overlay_quality: 70

    # ---- Mount. The tracker and the follower both take these. They can change while the nodes run.

    # How far the camera looks down. None is assumed.
    # Takes a number from -90 to 90 degrees.
    # camera_pitch: .nan

    # Clockwise, seen from behind it: 180 is upside down.
    # Takes a number from -360 to 360 degrees.
    camera_roll: 0.0

    # How far it looks to the left.
    # Takes a number from -360 to 360 degrees.
    camera_yaw: 0.0

    # ---- Target. For the tracker's ~/target. These can change while the node runs.

    # The height of the ground in the odometry's frame.
    # Takes a number from -10000 to 10000 m.
    ground_z: 0.0

    # A flatter ray to the ground gives no range.
    # Takes a number from 1 to 90 degrees.
    min_depression: 10.0

    # Standard error of the attitude and the mount.
    # Takes a number from 0.01 to 20 degrees.
    attitude_error: 0.5

    # Standard error of the height above the target's ground.
    # Takes a number from 0 to 100 m.
    height_error: 0.3

    # Standard error between the images' stamps and the odometry's.
    # Takes a number from 0 to 1 s.
    clock_error: 0.03

    # ---- Follower node. These can change while the node runs.

    # The stand-off: how far from the target to keep, over the ground.
    # Takes a number from 0 to 100 m.
    distance: 3.0

    # Speed per metre that the target is too far or too near.
    # Takes a number from 0 to 20 1/s.
    forward_gain: 1.0

    # Limit on the speed over the ground.
    # Takes a number from 0 to 20 m/s.
    max_speed: 2.0

    # Limit on its change, which tilts the camera.
    # Takes a number from 0.1 to 50 m/s².
    max_acceleration: 2.5

    # Accelerating may tilt the target this far above or below centre. A D435 sees 21.
    # Takes a number from 1 to 90 degrees.
    max_off_centre: 16.0

    # Turn rate per radian that the target is off centre.
    # Takes a number from 0 to 20 1/s.
    yaw_gain: 2.0

    # Limit on the turn rate.
    # Takes a number from 0 to 6 rad/s.
    max_yaw_rate: 0.8

    # Climb speed per metre of height that was lost.
    # Takes a number from 0 to 20 1/s.
    vertical_gain: 1.0

    # Limit on the climb speed.
    # Takes a number from 0 to 20 m/s.
    max_climb: 0.5

    # Limit on descent: zero, as the follower cannot see the ground.
    # Takes a number from 0 to 20 m/s.
    max_descent: 0.0

    # Input that came longer ago is stale.
    # Takes a number from 0.05 to 5 s.
    timeout: 0.2

    # So is input that was stamped longer ago than this.
    # Takes a number from 0.05 to 5 s.
    max_age: 0.5

    # The camera moves on the body, so only the tracker's ~/target may steer.
    # Takes true or false.
    gimbal: false

    # Send zeros from the start, so that PX4 can enter Offboard sooner.
    # Takes true or false.
    hover_before_target: false
