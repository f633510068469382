<mujoco model="arena">
  <!-- What surrounds a robot. lsf adds the robot and a maze's walls and marks, and fits the light to them.
       Contact bits: the floor is 1 and walls are 2. Both have priority, so their friction and softness rule. -->
  <visual>
    <headlight ambient="0.42 0.42 0.42" diffuse="0.2 0.2 0.2" specular="0 0 0"/>
    <rgba haze="0.86 0.9 0.95 1"/>
    <quality shadowsize="4096"/>
    <map shadowclip="1.3"/>
  </visual>

  <default>
    <default class="arena">
      <geom conaffinity="0" priority="100" solref="0.01 1"/>
      <default class="arena_wall">
        <!-- Frictionless, so a robot slides along a wall and cannot climb it. -->
        <geom type="box" contype="2" condim="1" material="arena_wall"/>
      </default>
      <default class="arena_mark">
        <geom contype="0"/>
      </default>
    </default>
  </default>

  <asset>
    <texture name="arena_sky" type="skybox" builtin="gradient" rgb1="0.5 0.68 0.9" rgb2="0.95 0.96 0.98" width="32" height="192"/>
    <texture name="arena_floor" type="2d" builtin="checker" rgb1="0.6 0.66 0.72" rgb2="0.55 0.61 0.68"
      mark="edge" markrgb="0.85 0.88 0.92" width="128" height="128"/>
    <!-- The floor's light lines are 1 m apart, and its squares are 0.5 m wide. -->
    <material name="arena_floor" texture="arena_floor" texuniform="true" texrepeat="2 2" specular="0"/>
    <material name="arena_wall" rgba="0.3 0.39 0.54 1" specular="0.1" emission="0.25"/>
    <material name="arena_start" rgba="0.25 0.5 0.92 1" specular="0"/>
    <material name="arena_goal" rgba="0.2 0.76 0.4 1" specular="0"/>
    <material name="arena_forbidden" rgba="0.88 0.3 0.28 1" specular="0"/>
  </asset>

  <worldbody>
    <light name="arena_sun" type="directional" pos="0 0 3" dir="0.4 0.45 -1" diffuse="0.6 0.6 0.57" specular="0.2 0.2 0.2"/>
    <geom name="floor" class="arena" type="plane" size="0 0 1" contype="1" friction="1" material="arena_floor"/>
  </worldbody>
</mujoco>
