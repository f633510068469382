<mujoco model="humanoid">
  <!-- The 17-joint, 1.2 kg humanoid of Yamaguchi et al. With all joints at 0 it stands, facing +x.
       docs/robots.md explains the physics settings; humanoid.toml holds the joint sets. -->
  <compiler angle="radian"/>

  <option timestep="0.0033333333333333335" gravity="0 0 -9.8" integrator="implicitfast">
    <flag island="disable" warmstart="disable"/>
  </option>

  <default>
    <default class="humanoid">
      <joint axis="0 -1 0" armature="0.0002" solreflimit="0.01 1"/>
      <position kp="2.5" kv="0.08" forcerange="-1.029 1.029"/>

      <default class="head_yaw">
        <joint axis="0 0 -1" range="-1.570796 1.570796"/>
      </default>
      <default class="shoulder_pitch">
        <joint range="-1.570796 3.110177"/>
      </default>
      <default class="l_shoulder_roll">
        <joint axis="-1 0 0" range="-3.110177 0.261799"/>
      </default>
      <default class="r_shoulder_roll">
        <joint axis="-1 0 0" range="-0.261799 3.110177"/>
      </default>
      <default class="elbow">
        <joint range="-1.570796 1.570796"/>
      </default>
      <default class="l_hip_roll">
        <joint axis="-1 0 0" range="-1.570796 0.349066"/>
      </default>
      <default class="r_hip_roll">
        <joint axis="-1 0 0" range="-0.349066 1.570796"/>
      </default>
      <default class="hip_pitch">
        <joint range="-1.570796 1.570796"/>
      </default>
      <default class="knee">
        <joint range="-2.450442 0.174533"/>
      </default>
      <default class="ankle_pitch">
        <joint range="-3.141593 3.141593"/>
      </default>
      <default class="ankle_roll">
        <joint axis="-1 0 0" range="-3.141593 3.141593"/>
      </default>

      <!-- Contact bits: 1 is the floor, 2 the walls, 4 the torso and legs, 8 the feet.
           The arms cannot reach each other or the head, and only a foot can reach the head or a shoulder.
           Shoulders, hips and ankles leave walls to the links on either side of them. -->
      <default class="collision">
        <geom contype="4" conaffinity="7" condim="1" solref="0.01 1" material="shell"/>
        <default class="torso">
          <geom type="box" size="0.0185 0.052685 0.046575" mass="0.356253" material="accent"/>
        </default>
        <default class="head">
          <geom type="box" size="0.0205 0.0105 0.0197" mass="0.0524" contype="0" conaffinity="11"/>
        </default>
        <default class="shoulder">
          <geom type="capsule" size="0.012 0.002805" zaxis="0 1 0" mass="0.008825" contype="0" conaffinity="9" material="dark"/>
        </default>
        <default class="upper_arm">
          <geom type="capsule" size="0.012 0.01775" mass="0.065151" contype="0"/>
        </default>
        <default class="forearm">
          <geom type="capsule" size="0.012 0.024135" mass="0.060673" contype="0" material="accent"/>
        </default>
        <default class="hip">
          <geom type="sphere" size="0.027" mass="0.014519" conaffinity="5" material="dark"/>
        </default>
        <default class="thigh">
          <geom type="capsule" size="0.018575 0.01042" mass="0.110055"/>
        </default>
        <default class="shank">
          <geom type="capsule" size="0.018575 0.010165" mass="0.065151"/>
        </default>
        <default class="ankle">
          <geom type="sphere" size="0.027" mass="0.014519" conaffinity="5" material="dark"/>
        </default>
        <default class="foot">
          <geom type="box" size="0.05 0.0305 0.01426" mass="0.05678" contype="12" material="accent"/>
        </default>
      </default>

      <default class="visual">
        <geom contype="0" conaffinity="0" mass="0" group="2"/>
      </default>
    </default>
  </default>

  <asset>
    <material name="shell" rgba="0.96 0.96 0.94 1" specular="0.3"/>
    <material name="accent" rgba="0.98 0.42 0.1 1" specular="0.3"/>
    <material name="dark" rgba="0.13 0.15 0.19 1" specular="0.6"/>
    <mesh name="arrow" vertex="0 0 0.04  0 0.038 -0.03  0 -0.038 -0.03  -0.002 0 0.04  -0.002 0.038 -0.03  -0.002 -0.038 -0.03"/>
  </asset>

  <worldbody>
    <body name="torso" pos="0 0 0.242095" childclass="humanoid">
      <freejoint name="root"/>
      <geom name="torso" class="torso"/>
      <geom name="arrow" class="visual" type="mesh" mesh="arrow" pos="-0.0175 0 0" material="shell"/>
      <body name="head" pos="0.0184 0 0.066275">
        <joint name="head_yaw" class="head_yaw" pos="-0.01 0 -0.0197"/>
        <geom name="head" class="head"/>
        <!-- The eyes stand out at the top of the head, so they lead the way when it lies face down. -->
        <geom name="l_eye" class="visual" size="0.0065" pos="-0.008 0.0085 0.017" material="dark"/>
        <geom name="r_eye" class="visual" size="0.0065" pos="-0.008 -0.0085 0.017" material="dark"/>
      </body>
      <body name="l_shoulder" pos="0 0.06749 0.031075">
        <joint name="l_shoulder_pitch" class="shoulder_pitch" pos="0 -0.014805 0"/>
        <geom name="l_shoulder" class="shoulder"/>
        <body name="l_upper_arm" pos="0 0.014805 -0.02975">
          <joint name="l_shoulder_roll" class="l_shoulder_roll" pos="0 0 0.02975"/>
          <geom name="l_upper_arm" class="upper_arm"/>
          <body name="l_forearm" pos="0 0 -0.065885">
            <joint name="l_elbow" class="elbow" pos="0 0 0.036135"/>
            <geom name="l_forearm" class="forearm"/>
          </body>
        </body>
      </body>
      <body name="r_shoulder" pos="0 -0.06749 0.031075">
        <joint name="r_shoulder_pitch" class="shoulder_pitch" pos="0 0.014805 0"/>
        <geom name="r_shoulder" class="shoulder"/>
        <body name="r_upper_arm" pos="0 -0.014805 -0.02975">
          <joint name="r_shoulder_roll" class="r_shoulder_roll" pos="0 0 0.02975"/>
          <geom name="r_upper_arm" class="upper_arm"/>
          <body name="r_forearm" pos="0 0 -0.065885">
            <joint name="r_elbow" class="elbow" pos="0 0 0.036135"/>
            <geom name="r_forearm" class="forearm"/>
          </body>
        </body>
      </body>
      <body name="l_hip" pos="0 0.0282 -0.05619">
        <joint name="l_hip_roll" class="l_hip_roll" pos="0 -0.0052 0.021385"/>
        <geom name="l_hip" class="hip"/>
        <body name="l_thigh" pos="0 0 -0.05038">
          <joint name="l_hip_pitch" class="hip_pitch" pos="0 0 0.028995"/>
          <geom name="l_thigh" class="thigh"/>
          <body name="l_shank" pos="0 0 -0.057735">
            <joint name="l_knee" class="knee" pos="0 0 0.02874"/>
            <geom name="l_shank" class="shank"/>
            <body name="l_ankle" pos="0 0 -0.04446">
              <joint name="l_ankle_pitch" class="ankle_pitch" pos="0 0 0.01572"/>
              <geom name="l_ankle" class="ankle"/>
              <body name="l_foot" pos="0 0.0048 -0.01907">
                <joint name="l_ankle_roll" class="ankle_roll" pos="0 -0.01 0.00335"/>
                <geom name="l_foot" class="foot"/>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="r_hip" pos="0 -0.0282 -0.05619">
        <joint name="r_hip_roll" class="r_hip_roll" pos="0 0.0052 0.021385"/>
        <geom name="r_hip" class="hip"/>
        <body name="r_thigh" pos="0 0 -0.05038">
          <joint name="r_hip_pitch" class="hip_pitch" pos="0 0 0.028995"/>
          <geom name="r_thigh" class="thigh"/>
          <body name="r_shank" pos="0 0 -0.057735">
            <joint name="r_knee" class="knee" pos="0 0 0.02874"/>
            <geom name="r_shank" class="shank"/>
            <body name="r_ankle" pos="0 0 -0.04446">
              <joint name="r_ankle_pitch" class="ankle_pitch" pos="0 0 0.01572"/>
              <geom name="r_ankle" class="ankle"/>
              <body name="r_foot" pos="0 -0.0048 -0.01907">
                <joint name="r_ankle_roll" class="ankle_roll" pos="0 0.01 0.00335"/>
                <geom name="r_foot" class="foot"/>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="head_yaw" joint="head_yaw" class="humanoid"/>
    <position name="l_shoulder_pitch" joint="l_shoulder_pitch" class="humanoid"/>
    <position name="l_shoulder_roll" joint="l_shoulder_roll" class="humanoid"/>
    <position name="l_elbow" joint="l_elbow" class="humanoid"/>
    <position name="r_shoulder_pitch" joint="r_shoulder_pitch" class="humanoid"/>
    <position name="r_shoulder_roll" joint="r_shoulder_roll" class="humanoid"/>
    <position name="r_elbow" joint="r_elbow" class="humanoid"/>
    <position name="l_hip_roll" joint="l_hip_roll" class="humanoid"/>
    <position name="l_hip_pitch" joint="l_hip_pitch" class="humanoid"/>
    <position name="l_knee" joint="l_knee" class="humanoid"/>
    <position name="l_ankle_pitch" joint="l_ankle_pitch" class="humanoid"/>
    <position name="l_ankle_roll" joint="l_ankle_roll" class="humanoid"/>
    <position name="r_hip_roll" joint="r_hip_roll" class="humanoid"/>
    <position name="r_hip_pitch" joint="r_hip_pitch" class="humanoid"/>
    <position name="r_knee" joint="r_knee" class="humanoid"/>
    <position name="r_ankle_pitch" joint="r_ankle_pitch" class="humanoid"/>
    <position name="r_ankle_roll" joint="r_ankle_roll" class="humanoid"/>
  </actuator>

  <keyframe>
    <key name="home"
      qpos="0 0 0.0333726  0.746079 0 0.665857 0.000213
            0  2.59599 0 0.432102  2.59599 0 0.432102
            0 0.0398151 -0.646982 0.199234 0  0 0.0398151 -0.646982 0.199234 0"
      ctrl="0  2.59599 0 0.432102  2.59599 0 0.432102
            0 0.0398151 -0.646982 0.199234 0  0 0.0398151 -0.646982 0.199234 0"/>
    <key name="standing"/>
  </keyframe>
</mujoco>
